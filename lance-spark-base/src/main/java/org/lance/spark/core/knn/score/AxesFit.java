package org.lance.spark.core.knn.score;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Fits {@link PrincipalAxes} to a sample of a table's vectors, if sketches would save time. */
public final class AxesFit {
  public static final int SAMPLE_ROWS = 2048;

  /** The rows of the sample that stand in for queries. */
  private static final int TRIALS = 48;

  /** The numbers of axes to choose among. */
  private static final List<Integer> COUNTS = List.of(24, 36, 48, 72, 96, 144);

  private static final int ITERATIONS = 2;

  /** A search visits rows that are nearer than most, so this many times more of them pass. */
  private static final int PASSING_FACTOR = 4;

  /**
   * The rank in the sample of a loose bound, as a query has before it meets its nearest rows, or in
   * a group without them.
   */
  private static final int LOOSE_RANK = 20;

  /** The share of the plain kernel's cost above which sketches are not worth their making. */
  private static final double MAX_COST = 0.8;

  private final Metric metric;
  private final Kernel kernel;
  private final List<float[]> rows = new ArrayList<>();
  private final List<float[]> trials = new ArrayList<>();

  private AxesFit(List<float[]> sample, Metric metric, Kernel kernel) {
    this.metric = metric;
    this.kernel = kernel;
    for (int i = 0; i < sample.size(); i++) {
      (i % (sample.size() / TRIALS) == 0 ? trials : rows).add(sample.get(i));
    }
  }

  /** Whether a table is large enough, and its vectors long enough, to try. */
  public static boolean mayPay(long rows, int dimension) {
    return rows >= 4 * SAMPLE_ROWS && suits(dimension);
  }

  public static long maxBytes(int dimension) {
    return RowPacker.packedBytes(COUNTS.get(COUNTS.size() - 1), dimension);
  }

  private static boolean suits(int dimension) {
    return dimension >= 4 * COUNTS.get(0) && dimension <= PackedRows.MAX_ROWS;
  }

  /** Fits axes to at most {@link #SAMPLE_ROWS} vectors. */
  public static Optional<PrincipalAxes> of(List<float[]> sample, Metric metric, Kernel kernel) {
    List<float[]> usable =
        sample.stream()
            .filter(
                vector ->
                    vector.length == sample.get(0).length
                        && metric.isInKernelRange(Metric.norm(vector)))
            .toList();
    if (usable.size() < SAMPLE_ROWS / 4 || !suits(usable.get(0).length)) {
      return Optional.empty();
    }
    float[] centre = metric == Metric.L2 ? Metric.mean(usable) : new float[usable.get(0).length];
    List<float[]> centred = usable.stream().map(vector -> Metric.minus(vector, centre)).toList();
    // Scaling keeps the sums of products in a float's range.
    double largest =
        centred.stream().mapToDouble(Metric::norm).max().orElseThrow() + Float.MIN_NORMAL;
    AxesFit fit =
        new AxesFit(
            centred.stream()
                .map(
                    vector ->
                        Metric.times(
                            vector, 1 / (metric == Metric.COSINE ? Metric.norm(vector) : largest)))
                .toList(),
            metric,
            kernel);
    List<float[]> axes =
        fit.leadingAxes(Math.min(COUNTS.get(COUNTS.size() - 1), centre.length / 4));
    int count = fit.cheapestCount(axes);
    return count == 0
        ? Optional.empty()
        : Optional.of(new PrincipalAxes(axes.subList(0, count), centre, metric, kernel));
  }

  /**
   * Subspace iteration: multiplying by the sample's covariance turns axes towards its leading ones.
   */
  private List<float[]> leadingAxes(int count) {
    PackedRows columns = PackedRows.of(transposed(rows), kernel);
    List<float[]> axes =
        IntStream.range(0, count).mapToObj(i -> rows.get(i * (rows.size() / count))).toList();
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
      List<float[]> coordinates = PackedRows.of(axes, kernel).products(rows, kernel);
      axes = orthonormal(columns.products(transposed(coordinates), kernel));
    }
    return axes;
  }

  /** Returns how many of the axes make a search cheapest, or 0 if no number of them pays. */
  private int cheapestCount(List<float[]> axes) {
    int dimension = axes.get(0).length;
    double[] bias =
        rows.stream()
            .mapToDouble(row -> metric == Metric.L2 ? Metric.dot(row, row) / 2 : 0)
            .toArray();
    List<double[]> sortedKeys =
        PackedRows.of(rows, kernel).products(trials, kernel).stream()
            .map(
                products ->
                    IntStream.range(0, bias.length)
                        .mapToDouble(row -> bias[row] - products[row])
                        .sorted()
                        .toArray())
            .toList();
    int cheapest = 0;
    double leastCost = MAX_COST;
    for (int count : COUNTS) {
      if (count > axes.size() || count >= leastCost * dimension) {
        break;
      }
      PrincipalAxes first =
          new PrincipalAxes(axes.subList(0, count), new float[dimension], metric, kernel);
      List<float[]> bounds =
          PackedRows.of(sketches(first, rows), kernel).products(sketches(first, trials), kernel);
      long passing = 0;
      for (int trial = 0; trial < trials.size(); trial++) {
        double[] keys = sortedKeys.get(trial);
        for (int row = 0; row < bias.length; row++) {
          double bound = bias[row] - bounds.get(trial)[row];
          passing += (bound <= keys[0] ? PASSING_FACTOR : 0) + (bound <= keys[LOOSE_RANK] ? 1 : 0);
        }
      }
      double cost = first.relativeCost((double) passing / trials.size() / rows.size());

      if (cost < leastCost) {
        leastCost = cost;
        cheapest = count;
      }
    }
    return cheapest;
  }

  private List<float[]> sketches(PrincipalAxes axes, List<float[]> vectors) {
    return axes.sketch(vectors, kernel).stream().map(PrincipalAxes.Sketch::values).toList();
  }

  /**
   * Gram-Schmidt in double precision. A vector that the earlier ones span is replaced by a random
   * one.
   */
  static List<float[]> orthonormal(List<float[]> vectors) {
    SplittableRandom random = new SplittableRandom(0);
    List<double[]> basis = new ArrayList<>();
    List<float[]> rounded = new ArrayList<>();
    for (float[] given : vectors) {
      double[] axis = new double[given.length];
      Arrays.setAll(axis, d -> given[d]);
      while (!makeOrthonormal(axis, basis)) {
        Arrays.setAll(axis, d -> random.nextGaussian());
      }
      basis.add(axis);
      float[] floats = new float[axis.length];
      for (int d = 0; d < axis.length; d++) {
        floats[d] = (float) axis[d];
      }
      rounded.add(floats);
    }
    return rounded;
  }

  /** Returns false if so little of the vector is left that its direction is mostly rounding. */
  private static boolean makeOrthonormal(double[] axis, List<double[]> basis) {
    double before = dot(axis, axis);
    for (double[] earlier : basis) {
      double along = dot(axis, earlier);
      for (int d = 0; d < axis.length; d++) {
        axis[d] -= along * earlier[d];
      }
    }
    double after = dot(axis, axis);
    double norm = Math.sqrt(after);
    Arrays.setAll(axis, d -> axis[d] / norm);
    return after > 1e-8 * before
        && basis.stream().allMatch(earlier -> Math.abs(dot(axis, earlier)) < 1e-8);
  }

  private static double dot(double[] a, double[] b) {
    double sum = 0;
    for (int d = 0; d < a.length; d++) {
      sum += a[d] * b[d];
    }
    return sum;
  }

  private static List<float[]> transposed(List<float[]> matrix) {
    float[][] columns = new float[matrix.get(0).length][matrix.size()];
    for (int row = 0; row < matrix.size(); row++) {
      float[] values = matrix.get(row);
      for (int column = 0; column < columns.length; column++) {
        columns[column][row] = values[column];
      }
    }
    return Arrays.asList(columns);
  }
}
