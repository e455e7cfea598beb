package org.lance.spark.core.knn.collect;

import java.io.Serializable;

/**
 * Which rows a query keeps: the k nearest of those whose key is at most {@code maxKey}.
 *
 * @param keepsAll whether it keeps all of those instead. Then k is only a guess of their number
 */
public record Limit(int k, double maxKey, boolean keepsAll) implements Serializable {
  private static final int USUAL_ROWS = 16;

  public static Limit nearest(int k) {
    return new Limit(k, Double.POSITIVE_INFINITY, false);
  }

  public static Limit allWithin(double maxKey) {
    return new Limit(USUAL_ROWS, maxKey, true);
  }

  public Limit withK(int other) {
    return new Limit(other, maxKey, keepsAll);
  }

  public boolean isBounded() {
    return maxKey < Double.POSITIVE_INFINITY;
  }
}
