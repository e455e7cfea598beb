package org.lance.spark.search;

import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** Random documents, and what each search must give for them by its plain formula. */
final class Corpus {
  static final StructType SCHEMA =
      StructType.fromDDL("id INT, n INT, body STRING, vector ARRAY<FLOAT>");
  static final int DIMENSION = 8;
  private static final int VOCABULARY = 3000;
  private static final double K1 = 1.2;
  private static final double B = 0.75;

  record Document(int id, int n, List<String> words, List<Float> vector) {
    Row toRow() {
      return RowFactory.create(
          id, n, words.isEmpty() ? null : String.join(" ", words), vector.toArray());
    }
  }

  final Map<Integer, Document> live = new TreeMap<>();

  /** The deleted documents that the index still has, and counts in its statistics. */
  final List<Document> deletedInIndex = new ArrayList<>();

  private final Random random;
  private int nextId;

  Corpus(Random random) {
    this.random = random;
  }

  /** Draws a word. As in a language, a few are common and most are rare. */
  String word() {
    return "w" + (int) Math.pow(VOCABULARY, random.nextDouble());
  }

  List<Float> vector() {
    return Stream.generate(() -> (float) random.nextGaussian()).limit(DIMENSION).toList();
  }

  List<Row> add(int count, int maxWords) {
    List<Row> rows = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      List<String> words = Stream.generate(this::word).limit(random.nextInt(maxWords)).toList();
      Document document = new Document(nextId++, random.nextInt(1000), words, vector());
      live.put(document.id, document);
      rows.add(document.toRow());
    }
    return rows;
  }

  /** Returns the BM25 score of each live document that has any of the words. */
  Map<Integer, Double> scores(List<String> words) {
    List<Document> counted =
        Stream.concat(live.values().stream(), deletedInIndex.stream())
            .filter(document -> !document.words.isEmpty())
            .toList();
    double meanLength =
        counted.stream().mapToInt(document -> document.words.size()).average().orElse(0);
    Map<Integer, Double> scores = new HashMap<>();
    for (String word : Set.copyOf(words)) {
      long having = counted.stream().filter(document -> document.words.contains(word)).count();
      double rarity = Math.log(1 + (counted.size() - having + 0.5) / (having + 0.5));
      for (Document document : live.values()) {
        int times = Collections.frequency(document.words, word);
        if (times > 0) {
          double length = 1 - B + B * document.words.size() / meanLength;
          scores.merge(document.id, rarity * times * (K1 + 1) / (times + K1 * length), Double::sum);
        }
      }
    }
    return scores;
  }

  /** Returns each live document's distance, in Lance's units. */
  Map<Integer, Double> distances(List<Float> query, String metric) {
    return live.values().stream()
        .collect(
            toMap(
                Document::id,
                document -> {
                  double ab = dot(query, document.vector);
                  double aa = dot(query, query);
                  double bb = dot(document.vector, document.vector);
                  return switch (metric) {
                    case "l2" -> aa - 2 * ab + bb;
                    case "cosine" -> 1 - ab / Math.sqrt(aa * bb);
                    default -> 1 - ab;
                  };
                }));
  }

  static boolean isNear(String word, String other) {
    return UTF8String.fromString(word).levenshteinDistance(UTF8String.fromString(other)) <= 1;
  }

  private static double dot(List<Float> a, List<Float> b) {
    return IntStream.range(0, a.size()).mapToDouble(d -> (double) a.get(d) * b.get(d)).sum();
  }
}
