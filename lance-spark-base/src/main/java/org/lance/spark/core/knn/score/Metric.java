package org.lance.spark.core.knn.score;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A measure of distance or similarity. The search orders rows by a <em>sort key</em> derived from
 * the score, which is smaller for a nearer row under every metric, and is never NaN. It is half the
 * squared distance, or the negated similarity.
 */
public enum Metric implements ScoreFunction {
  /** Euclidean distance; smaller is nearer. */
  L2,
  /** Cosine similarity; larger is nearer, and a zero vector has no score. */
  COSINE,
  /** Inner product; larger is nearer. */
  DOT;

  /** Parses a metric's name, as Lance or a user spells it. */
  public static Optional<Metric> named(String name) {
    return Optional.ofNullable(
        switch (name.toLowerCase(Locale.ROOT)) {
          case "l2", "euclidean" -> L2;
          case "cosine" -> COSINE;
          case "dot", "inner_product" -> DOT;
          default -> null;
        });
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  @Override
  public @Nullable Float score(float[] query, float[] row) {
    if (query.length != row.length) {
      throw new IllegalArgumentException(
          "A query vector has "
              + query.length
              + " elements, but a vector of the right side has "
              + row.length
              + ". Both sides need vectors of one length.");
    }
    if (this == COSINE && norm(query) * norm(row) == 0) {
      return null;
    }
    return (float) preciseScore(query, row);
  }

  /** Computes the sort key of two vectors in the kernel's range, in double precision. */
  double preciseKey(float[] query, double queryNorm, float[] row) {
    return switch (this) {
      case L2 -> squaredDistance(query, row) / 2;
      case COSINE -> -dot(query, row) / (queryNorm * norm(row));
      case DOT -> -dot(query, row);
    };
  }

  private double preciseScore(float[] query, float[] row) {
    return switch (this) {
      case L2 -> Math.sqrt(squaredDistance(query, row));
      case COSINE -> dot(query, row) / (norm(query) * norm(row));
      case DOT -> dot(query, row);
    };
  }

  /**
   * Converts a score to a sort key. NaN is the largest score, as in Spark, which makes it the worst
   * distance and the best similarity.
   */
  double keyOf(float score) {
    double value = this == L2 ? (double) score * score / 2 : score;
    double ordered =
        Double.isNaN(value)
            ? Double.POSITIVE_INFINITY
            : Math.max(-Double.MAX_VALUE, Math.min(value, Double.MAX_VALUE));
    return this == L2 ? ordered : -ordered;
  }

  /**
   * Returns half the squared distance for a key: of the unit vectors for cosine, and 0 for an inner
   * product, which has none.
   */
  double distanceOf(double key) {
    return switch (this) {
      case L2 -> key;
      case COSINE -> 1 + key;
      case DOT -> 0;
    };
  }

  /** Returns the largest key whose score, as a float, is this one or nearer. */
  public double maxKeyOf(float score) {
    if (this == L2) {
      double distance = ((double) score + Math.nextUp(score)) / 2;
      return Math.nextDown(distance * distance / 2);
    }
    return Math.nextDown(-((double) score + Math.nextDown(score)) / 2);
  }

  /** Returns a key's distance as Lance counts it: squared for L2, or 1 minus a similarity. */
  public float lanceDistanceOf(double key) {
    return (float) (this == L2 ? 2 * key : 1 + key);
  }

  public double keyOfLanceDistance(float distance) {
    return this == L2 ? distance / 2.0 : distance - 1.0;
  }

  public float scoreOf(double key) {
    double ordered = this == L2 ? key : -key;
    if (ordered == Double.POSITIVE_INFINITY) {
      return Float.NaN;
    }
    return (float) (this == L2 ? Math.sqrt(2 * ordered) : ordered);
  }

  /**
   * Whether float arithmetic on two vectors of this norm can neither overflow nor, for cosine,
   * underflow. The kernel's error bound is valid only then.
   */
  public boolean isInKernelRange(double norm) {
    return this == COSINE ? norm >= 1e-9 && norm <= 1e9 : norm <= 1e18;
  }

  /** Whether a vector of this norm has a NULL score against every vector in the kernel's range. */
  public boolean isUnscorable(double norm) {
    return this == COSINE && norm == 0;
  }

  /** Returns the vector minus another, as a new array. */
  static float[] minus(float[] vector, float[] centre) {
    float[] centred = new float[vector.length];
    for (int d = 0; d < centred.length; d++) {
      centred[d] = vector[d] - centre[d];
    }
    return centred;
  }

  static float[] mean(List<float[]> vectors) {
    float[] mean = new float[vectors.get(0).length];
    for (float[] vector : vectors) {
      for (int d = 0; d < mean.length; d++) {
        mean[d] += vector[d] / vectors.size();
      }
    }
    return mean;
  }

  /** Returns the vector times a factor, as a new array. */
  static float[] times(float[] vector, double factor) {
    float[] scaled = new float[vector.length];
    for (int d = 0; d < scaled.length; d++) {
      scaled[d] = (float) (vector[d] * factor);
    }
    return scaled;
  }

  public static double norm(float[] vector) {
    return Math.sqrt(dot(vector, vector));
  }

  // Both sums use four accumulators, since with one each addition would wait for the previous one.
  static double dot(float[] a, float[] b) {
    double s0 = 0;
    double s1 = 0;
    double s2 = 0;
    double s3 = 0;
    int i = 0;
    for (; i < a.length - 3; i += 4) {
      s0 += (double) a[i] * b[i];
      s1 += (double) a[i + 1] * b[i + 1];
      s2 += (double) a[i + 2] * b[i + 2];
      s3 += (double) a[i + 3] * b[i + 3];
    }
    for (; i < a.length; i++) {
      s0 += (double) a[i] * b[i];
    }
    return s0 + s1 + s2 + s3;
  }

  static double squaredDistance(float[] a, float[] b) {
    double s0 = 0;
    double s1 = 0;
    double s2 = 0;
    double s3 = 0;
    int i = 0;
    for (; i < a.length - 3; i += 4) {
      s0 += square((double) a[i] - b[i]);
      s1 += square((double) a[i + 1] - b[i + 1]);
      s2 += square((double) a[i + 2] - b[i + 2]);
      s3 += square((double) a[i + 3] - b[i + 3]);
    }
    for (; i < a.length; i++) {
      s0 += square((double) a[i] - b[i]);
    }
    return s0 + s1 + s2 + s3;
  }

  private static double square(double x) {
    return x * x;
  }
}
