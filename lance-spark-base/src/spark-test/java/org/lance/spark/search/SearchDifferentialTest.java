package org.lance.spark.search;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.assertj.core.data.Offset;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.index.Index;
import org.lance.spark.testing.SparkSuite;

/**
 * Each search function gives its plain formula's rows, while a table is appended to, deleted from,
 * compacted and indexed. For a long run, pass {@code -Dlance.test.corpora=50}.
 */
class SearchDifferentialTest extends SparkSuite {
  private static final int ROWS = 20_000;
  private static final Offset<Double> CLOSE = Offset.offset(1e-4);

  private record Filter(String sql, Predicate<Corpus.Document> passes) {}

  private Random random;
  private Corpus corpus;

  private List<UUID> segments = List.of();
  private String history = "";

  static IntStream seeds() {
    int first = Integer.getInteger("lance.test.seed", 0);
    return IntStream.range(first, first + Integer.getInteger("lance.test.corpora", 2));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void searchesGiveTheirFormulasRows(int seed) {
    set("spark.sql.adaptive.enabled", false);
    set("spark.lance.index.minRowsPerTask", 5000);
    set("spark.lance.knn.nprobes", 4);
    random = new Random(new SplittableRandom(seed).nextLong());
    corpus = new Corpus(random);
    sql(
        "CREATE TABLE t (id INT, n INT, body STRING, vector ARRAY<FLOAT>) TBLPROPERTIES"
            + " ('vector.arrow.fixed-size-list.size' = %d, 'enable_stable_row_ids' = %b)",
        Corpus.DIMENSION, seed % 2 == 1);
    append(ROWS, 16);
    run(
        "ALTER TABLE t CREATE INDEX words USING fts (body) WITH (with_position = true, stem ="
            + " false)");
    run("ALTER TABLE t CREATE INDEX near USING ivf_flat (vector) WITH (num_partitions = 4)");
    check();
    List<Runnable> steps =
        new ArrayList<>(
            List.of(
                () -> append(1 + random.nextInt(3000), 2 + random.nextInt(40)),
                () -> {
                  append(500, 16);
                  otherWriter("t").addIndexSegment();
                  history += "; another segment";
                  segments = segmentsOfIndex().map(Index::uuid).toList();
                },
                this::delete,
                () -> {
                  delete();
                  run("OPTIMIZE t");
                },
                () -> run("ALTER TABLE t OPTIMIZE INDEX words")));
    Collections.shuffle(steps, random);
    for (Runnable step : steps) {
      step.run();
      check();
    }
  }

  private void run(String statement) {
    sql(statement);
    history += "; " + statement;
    List<UUID> now = segmentsOfIndex().map(Index::uuid).toList();
    if (!segments.containsAll(now)) {
      corpus.deletedInIndex.clear();
    }
    segments = now;
  }

  private Stream<Index> segmentsOfIndex() {
    return otherWriter("t").call(table -> table.getIndexes()).stream()
        .filter(index -> index.name().equals("words"));
  }

  private void append(int rows, int maxWords) {
    spark
        .createDataFrame(corpus.add(rows, maxWords), Corpus.SCHEMA)
        .createOrReplaceTempView("more");
    sql("INSERT INTO t SELECT * FROM more");
    history += "; append " + rows;
  }

  private void delete() {
    int from = random.nextInt(800);
    String rows = "n BETWEEN " + from + " AND " + (from + 150);
    Set<Integer> covered = new HashSet<>();
    segmentsOfIndex().forEach(index -> covered.addAll(index.fragments().orElseThrow()));
    for (Row row : sql("SELECT id, _fragid FROM t WHERE " + rows).collectAsList()) {
      Corpus.Document deleted = corpus.live.remove(row.getInt(0));
      if (covered.contains(row.getInt(1))) {
        corpus.deletedInIndex.add(deleted);
      }
    }
    run("DELETE FROM t WHERE " + rows);
  }

  private void check() {
    String a = corpus.word();
    String b = corpus.word();
    String common = "w" + (1 + random.nextInt(3));
    checkMatch(
        "lance_match(body, '%s %s')".formatted(a, b),
        words -> words.contains(a) || words.contains(b));
    checkMatch(
        "lance_match(body, '%s %s', 'operator=AND')".formatted(common, a),
        words -> words.contains(common) && words.contains(a));
    checkMatch(
        "lance_match_phrase(body, '%s %s')".formatted(common, b),
        words -> Collections.indexOfSubList(words, List.of(common, b)) >= 0);
    checkMatch(
        "lance_match(body, '%sx %s', 'fuzziness=1,operator=AND')".formatted(a, b),
        words ->
            Stream.of(a + "x", b)
                .allMatch(asked -> words.stream().anyMatch(word -> Corpus.isNear(asked, word))));
    checkRankings(List.of(common, a, b), corpus.vector());
  }

  private Filter filter() {
    int bound = List.of(3, 500).get(random.nextInt(2));
    return List.of(
            new Filter("true", document -> true),
            new Filter("n < " + bound, document -> document.n() < bound),
            new Filter("size(array_repeat(0, n)) < " + bound, document -> document.n() < bound))
        .get(random.nextInt(3));
  }

  private void checkMatch(String match, Predicate<List<String>> matches) {
    Filter filter = filter();
    String query = "SELECT id FROM t WHERE " + match + " AND " + filter.sql;
    assertThat(sql(query).collectAsList().stream().map(row -> row.getInt(0)).sorted().toList())
        .as(query + history)
        .isEqualTo(
            corpus.live.values().stream()
                .filter(filter.passes.and(document -> matches.test(document.words())))
                .map(Corpus.Document::id)
                .toList());
  }

  private void checkRankings(List<String> words, List<Float> vector) {
    Filter filter = filter();
    String metric = List.of("l2", "l2", "cosine", "dot").get(random.nextInt(4));
    int k = 1 + random.nextInt(40);
    String text = "query => '" + String.join(" ", words) + "'";
    String near =
        "query_vector => array(%s), distance_type => '%s'"
            .formatted(vector.stream().map(value -> value + "F").collect(joining(", ")), metric);
    String rest = "filter => '" + filter.sql + "', k => " + k + ")";
    List<Row> scored =
        checkRanking(
            "SELECT id, -_score FROM SEARCH('t', " + text + ", " + rest,
            negated(corpus.scores(words)),
            filter,
            k);
    List<Row> nearest =
        checkRanking(
            "SELECT id, _distance FROM VECTOR_SEARCH('t', " + near + ", " + rest,
            corpus.distances(vector, metric),
            filter,
            k);
    Map<Integer, Double> fused = new HashMap<>();
    for (List<Row> side : List.of(scored, nearest)) {
      for (int rank = 0; rank < side.size(); rank++) {
        fused.merge(side.get(rank).getInt(0), 1.0 / (rank + 60), Double::sum);
      }
    }
    checkRanking(
        "SELECT id, -_relevance_score FROM HYBRID_SEARCH('t', " + near + ", " + text + ", " + rest,
        negated(fused),
        filter,
        k);
  }

  /**
   * Checks that each row has its own value, and that those are the lowest k in order. Ties may go
   * either way.
   */
  private List<Row> checkRanking(String query, Map<Integer, Double> values, Filter filter, int k) {
    Map<Integer, Double> passing = new HashMap<>(values);
    passing.keySet().removeIf(id -> !filter.passes.test(corpus.live.get(id)));
    List<Double> lowest = passing.values().stream().sorted().limit(k).toList();
    List<Row> rows = sql(query).collectAsList();
    assertThat(rows).as(query + history).hasSameSizeAs(lowest).doesNotHaveDuplicates();
    for (int rank = 0; rank < rows.size(); rank++) {
      assertThat((double) rows.get(rank).getFloat(1))
          .as("rank %d of %s%s", rank, query, history)
          .isCloseTo(lowest.get(rank), CLOSE)
          .isCloseTo(passing.get(rows.get(rank).getInt(0)), CLOSE);
    }
    return rows;
  }

  private static Map<Integer, Double> negated(Map<Integer, Double> values) {
    return values.entrySet().stream().collect(toMap(Map.Entry::getKey, entry -> -entry.getValue()));
  }
}
