package org.lance.spark.core.store.index;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.knn.score.Metric;

/** The method of an index, with the parameters that it takes. */
public sealed interface IndexParameters extends Serializable {
  IndexMethod method();

  record Zonemap(int rowsPerZone) implements IndexParameters {
    public static final Zonemap DEFAULT = new Zonemap(8192);

    @Override
    public IndexMethod method() {
      return IndexMethod.ZONEMAP;
    }
  }

  record BTree(int rowsPerPage) implements IndexParameters {
    @Override
    public IndexMethod method() {
      return IndexMethod.BTREE;
    }
  }

  /** A method that takes no parameters. */
  record Plain(IndexMethod method) implements IndexParameters {}

  /** A filter for each {@code items} rows, with this probability of a false match. */
  record BloomFilter(int items, double probability) implements IndexParameters {
    public static final BloomFilter DEFAULT = new BloomFilter(8192, 0.00057);

    @Override
    public IndexMethod method() {
      return IndexMethod.BLOOMFILTER;
    }
  }

  /**
   * How a text index turns text into words.
   *
   * @param settings by Lance's names. Another program's index may have more than are named here
   */
  record Text(Map<String, Object> settings) implements IndexParameters {
    public static final String TOKENIZER = "base_tokenizer";
    public static final String LOWER_CASE = "lower_case";
    public static final String ASCII_FOLDING = "ascii_folding";
    public static final String WITH_POSITION = "with_position";

    /** The tokenizers that lance-core has. */
    public enum Tokenizer {
      SIMPLE,
      WHITESPACE,
      RAW,
      NGRAM
    }

    public Text {
      settings = Map.copyOf(settings);
    }

    @Override
    public IndexMethod method() {
      return IndexMethod.FTS;
    }

    public boolean isOn(String flag) {
      return Boolean.TRUE.equals(settings.get(flag));
    }

    public Tokenizer tokenizer() {
      String name = String.valueOf(settings.get(TOKENIZER));
      return Arrays.stream(Tokenizer.values())
          .filter(known -> known.name().equalsIgnoreCase(name))
          .findAny()
          .orElseThrow(
              () ->
                  new UnsupportedOperationException(
                      "Spark's Lance library lacks the tokenizer "
                          + name
                          + ". Use the program that built the text index, or replace the index"
                          + " with CREATE INDEX."));
    }
  }

  /**
   * The parameters of an IVF index. Each method ignores those that do not apply to it.
   *
   * @param lists the number of IVF lists; null to derive it from the number of vectors
   * @param subVectors the number of sub-vectors in a PQ code; null to derive it from the dimension
   * @param bits the number of bits in each element of a PQ, SQ or RQ code
   * @param links the number of links from each node of an HNSW graph
   */
  record Vector(
      IndexMethod method,
      Metric metric,
      @Nullable Integer lists,
      @Nullable Integer subVectors,
      int bits,
      int links,
      int efConstruction)
      implements IndexParameters {}
}
