package org.lance.spark.core.knn.score;

import java.util.Locale;

/** The metrics that a join reports in Spark's SQL tab. */
public enum Counter {
  QUERIES("queries"),
  BATCHED_QUERIES("queries searched in batches"),
  PROBED_QUERIES("queries searched one by one"),
  EXACT_QUERIES("queries searched exactly"),
  LISTS_VISITED("index lists visited"),
  CACHE_HITS("index lists found in the cache"),
  DISTANCES("distances computed"),
  DISTANCES_RULED_OUT("distances ruled out by a bound"),
  BYTES_READ("bytes of vectors read"),
  KEYS_READ("right keys read"),
  ROWS_FETCHED("right rows fetched"),
  PROBES_CHOSEN("probes chosen"),
  RECALL_MEASURED("recall measured, in thousandths"),
  OUTPUT_ROWS("number of output rows");

  private final String label;

  Counter(String label) {
    this.label = label;
  }

  /** Returns the metric's key. The output rows use the key that Spark itself looks up. */
  public String key() {
    return this == OUTPUT_ROWS ? "numOutputRows" : name().toLowerCase(Locale.ROOT);
  }

  public String label() {
    return label;
  }
}
