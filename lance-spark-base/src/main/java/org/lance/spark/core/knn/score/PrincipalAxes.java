package org.lance.spark.core.knn.score;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The directions in which a table's vectors vary most. A vector's <em>sketch</em> is its
 * coordinates on these axes, and then the length of the remainder. The inner product of two
 * sketches is at least that of their vectors, by the Cauchy-Schwarz inequality on the remainders.
 * So the kernel, run on sketches, gives a lower bound on each sort key, for a fraction of the
 * arithmetic.
 *
 * <p>The bound holds for any orthonormal axes. Their fit decides only how many rows it rules out.
 */
public final class PrincipalAxes {
  /** A sketch is at most a quarter of its vector, and the row is kept beside it. */
  public static final double MEMORY_FACTOR = 1.35;

  private static final int BATCH = 8 * Kernel.TILE;

  // What a row that passes costs, by itself and for each element, in the kernel's time for an
  // element.
  private static final double COST_OF_PASSING = 600;
  private static final double COST_OF_ELEMENT = 3;

  private final Metric metric;
  private final PackedRows axes;

  /** Subtracted from every vector. Only distances allow that, so for a similarity it is zero. */
  private final float[] centre;

  /** A bound on the rounding error of a vector's coordinates, relative to the vector's norm. */
  private final double rounding;

  PrincipalAxes(List<float[]> axes, float[] centre, Metric metric, Kernel kernel) {
    this.metric = metric;
    this.axes = PackedRows.of(axes, kernel);
    this.centre = centre;
    this.rounding =
        Math.sqrt(axes.size()) * (centre.length + 16) * 1.1 * BlockSearch.FLOAT_ROUNDING;
  }

  /** A vector's sketch, and its norm about the centre. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Sketch(float[] values, double norm) {}

  /** Returns the same rows, with sketches in the panels. */
  public PackedRows sketch(PackedRows rows, Kernel kernel) {
    if (rows.count == 0 || rows.dimension != centre.length) {
      return rows;
    }
    float[][] originals = new float[rows.count][];
    Arrays.setAll(originals, row -> rows.original(row, new float[rows.dimension]));
    PackedRows sketched = rows.withDimension(axes.count + 1, kernel);
    for (Sketch sketch : sketch(Arrays.asList(originals), kernel)) {
      sketched.setNorm(sketched.add(sketch.values), sketch.norm, metric);
    }
    sketched.sketches = new PackedRows.Sketches(this, originals);
    return sketched;
  }

  /** Returns the sketches of a block's queries, by their numbers. */
  Sketch[] sketch(QueryBlock block, Kernel kernel) {
    int[] queries = block.searchable(metric, centre.length);
    Sketch[] sketches = new Sketch[block.size()];
    // A few at a time, since each is copied in order to centre it.
    for (int first = 0; first < queries.length; first += BATCH) {
      int[] batch = Arrays.copyOfRange(queries, first, Math.min(queries.length, first + BATCH));
      List<Sketch> made = sketch(Arrays.stream(batch).mapToObj(block::vector).toList(), kernel);
      for (int i = 0; i < batch.length; i++) {
        sketches[batch[i]] = made.get(i);
      }
    }
    return sketches;
  }

  List<Sketch> sketch(List<float[]> vectors, Kernel kernel) {
    List<float[]> centred = vectors.stream().map(vector -> Metric.minus(vector, centre)).toList();
    List<float[]> coordinates = axes.products(centred, kernel);
    List<Sketch> sketches = new ArrayList<>();
    for (int i = 0; i < centred.size(); i++) {
      double square = Metric.dot(centred.get(i), centred.get(i));
      float[] values = Arrays.copyOf(coordinates.get(i), axes.count + 1);
      // The remainder is rounded up by all that the coordinates may overstate.
      double remainder = Math.max(0, square - Metric.dot(values, values)) + 3 * rounding * square;
      values[axes.count] = (float) Math.sqrt(remainder) + Float.MIN_NORMAL;
      sketches.add(new Sketch(values, Math.sqrt(square)));
    }
    return sketches;
  }

  /**
   * Returns the time of a search through sketches, of which a share passes, over that of the full
   * kernel.
   */
  double relativeCost(double passingShare) {
    return (axes.count + passingShare * (COST_OF_PASSING + COST_OF_ELEMENT * centre.length))
        / centre.length;
  }

  /** Returns how far rounding may move the product of two sketches. */
  double roundingBound(double queryNorm, double rowNorm) {
    // The coordinates of each add one such error, the kernel a third and the centring a fourth.
    return 4 * rounding * (queryNorm + Float.MIN_NORMAL) * (rowNorm + Float.MIN_NORMAL);
  }
}
