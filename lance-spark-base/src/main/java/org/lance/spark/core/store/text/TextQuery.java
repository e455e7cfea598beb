package org.lance.spark.core.store.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.index.IndexParameters.Text;
import org.lance.spark.core.store.table.Snapshot;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * A {@link TextMatch}, planned against one snapshot. A row matches if it passes a clause of every
 * group.
 *
 * <p>Lance's own AND ignores a word that a partition of the index lacks, and its fuzzy search
 * neither folds nor stems. So the words are searched for one at a time.
 */
public final class TextQuery implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int MAX_WORDS = 1024;
  private static final Pattern NOT_A_WORD = Pattern.compile("[^\\p{IsAlphabetic}\\p{N}]+");
  private static final Pattern SPACE = Pattern.compile("[ \\t\\n\\f\\r]+");

  private final TextMatch match;
  private final List<List<Clause>> groups;
  private final String indexDescription;

  public TextQuery(Snapshot table, TextMatch match) {
    TextIndex index = TextIndex.of(table, match.column());
    this.match = match;
    this.groups =
        match instanceof TextMatch.Words words
            ? groupsOf(words, index.settings())
            : List.of(clausesOf((TextMatch.Phrase) match, index));
    this.indexDescription = index.describe(table);
  }

  /** Returns the ids of the slices' rows that match, and perhaps of other rows. */
  public Roaring64NavigableMap run(
      Snapshot table, List<FragmentSlices> slices, Runnable checkCancelled) {
    TextIndex index = TextIndex.of(table, match.column());
    try (TextSearch search = TextSearch.forMatching(table, index, slices, checkCancelled)) {
      Roaring64NavigableMap all = anyOf(groups.get(0), search);
      for (int next = 1; next < groups.size() && !all.isEmpty(); next++) {
        all.and(anyOf(groups.get(next), search));
      }
      return all;
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TextQuery query
        && match.equals(query.match)
        && groups.equals(query.groups);
  }

  @Override
  public int hashCode() {
    return match.hashCode();
  }

  @Override
  public String toString() {
    return indexDescription;
  }

  private static Roaring64NavigableMap anyOf(List<Clause> clauses, TextSearch search) {
    Roaring64NavigableMap ids = new Roaring64NavigableMap();
    for (Clause clause : clauses) {
      search.run(
          clause, TextSearch.NO_LIMIT, hits -> hits.forEach(hit -> ids.addLong(hit.rowId())));
    }
    return ids;
  }

  private static List<Clause> clausesOf(TextMatch.Phrase phrase, TextIndex index) {
    if (!index.settings().isOn(Text.WITH_POSITION)) {
      throw new IllegalArgumentException(
          "A phrase needs the positions of words, which the index "
              + index.name()
              + " lacks. Build it again with CREATE INDEX ... WITH (with_position = true).");
    }
    return phrase.text().isEmpty()
        ? List.of()
        : List.of(new Clause.Phrase(phrase.text(), phrase.slop()));
  }

  private static List<List<Clause>> groupsOf(TextMatch.Words match, Text settings) {
    List<String> pieces = piecesOf(match.text(), settings);
    boolean isFuzzy = match.fuzziness().edits() > 0;
    if (!isFuzzy && (!match.needsAll() || pieces.size() < 2)) {
      return List.of(pieces.isEmpty() ? List.of() : List.of(new Clause.AnyWord(match.text())));
    }
    if (pieces.size() > MAX_WORDS) {
      throw new IllegalArgumentException(
          "A query with AND or fuzziness may have "
              + MAX_WORDS
              + " different words, but this one has "
              + pieces.size()
              + ". Shorten it.");
    }
    List<List<Clause>> byWord =
        withoutStopWords(pieces, settings).stream()
            .<List<Clause>>map(
                word ->
                    isFuzzy
                        ? List.of(
                            new Clause.AnyWord(word),
                            new Clause.NearWord(folded(word, settings), match.fuzziness()))
                        : List.of(new Clause.AnyWord(word)))
            .toList();
    return match.needsAll() && !byWord.isEmpty()
        ? byWord
        : List.of(byWord.stream().flatMap(List::stream).toList());
  }

  /** Cuts a text where the index's tokenizer does. */
  private static List<String> piecesOf(String text, Text settings) {
    Stream<String> pieces =
        switch (settings.tokenizer()) {
          case SIMPLE -> NOT_A_WORD.splitAsStream(text);
          case WHITESPACE -> SPACE.splitAsStream(text);
          case RAW -> Stream.of(text);
          case NGRAM -> {
            int[] letters = text.codePoints().toArray();
            int length =
                ((Number) settings.settings().getOrDefault("min_ngram_length", 3)).intValue();
            yield IntStream.rangeClosed(0, letters.length - length)
                .limit(settings.isOn("prefix_only") ? 1 : letters.length)
                .mapToObj(start -> new String(letters, start, length));
          }
        };
    return pieces.filter(piece -> !piece.isEmpty()).distinct().toList();
  }

  /** Only Lance knows which words an index leaves out: those that do not match themselves. */
  private static List<String> withoutStopWords(List<String> words, Text settings) {
    if (words.isEmpty()) {
      return words;
    }
    try (ScratchIndex scratch = new ScratchIndex(settings)) {
      IntStream.range(0, words.size()).forEach(i -> scratch.add(i, words.get(i).getBytes(UTF_8)));
      scratch.finish();
      return words.stream()
          .filter(word -> scratch.run(new Clause.AnyWord(word), 1, hits -> {}) > 0)
          .toList();
    }
  }

  /**
   * Lance's fuzzy search misses most words outside ASCII, and a prefix that ends inside a letter
   * aborts the JVM.
   */
  private static String folded(String word, Text settings) {
    String cased = settings.isOn(Text.LOWER_CASE) ? word.toLowerCase(Locale.ROOT) : word;
    String folded =
        settings.isOn(Text.ASCII_FOLDING)
            ? Normalizer.normalize(cased, Normalizer.Form.NFD).replaceAll("\\p{M}", "")
            : cased;
    if (!folded.matches("\\p{ASCII}+")) {
      throw new IllegalArgumentException(
          "Lance's fuzzy search takes only ASCII letters, but the query has '"
              + word
              + "'. Leave out fuzziness.");
    }
    return folded;
  }
}
