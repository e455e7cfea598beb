package org.lance.spark.core.knn.score;

import static java.util.Objects.requireNonNullElse;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.knn.collect.Collector;

/**
 * Scores the rows that a strategy feeds it against a block of queries, for a {@link Collector}.
 *
 * <p>The search has two phases. First the kernel computes an <em>estimate</em> for each row in
 * float arithmetic. The estimate orders rows as their {@linkplain Metric sort key} does, to within
 * a known rounding error, so each row has a lower and an upper bound. A row is discarded once its
 * lower bound is past the collector's. Then the remaining <em>candidates</em> are ranked in double
 * precision. So the result is the same as if every row had been scored in double precision.
 *
 * <p>On a chunk of {@linkplain PrincipalAxes sketches} the bounds are further apart. A row that
 * passes its lower one is estimated by itself, unless they are still close enough.
 */
public final class BlockSearch {
  static final double FLOAT_ROUNDING = 0x1p-24;

  /** The rows for each query that show whether sketches pay. Most of a query's first rows pass. */
  private static final long TRIAL_ROWS = 1024;

  /** The number of queries for which packing a chunk in full again is worth its time. */
  private static final int MIN_QUERIES_TO_REPACK = 8 * Kernel.TILE;

  /**
   * Sketches whose bounds differ by at most this share of the squared distance leave few more
   * candidates than estimates do.
   */
  private static final double CLOSE_BOUNDS = 0.1;

  private final QueryBlock queries;
  private final Ranking ranking;
  private final Metric metric;
  private final Collector collector;
  private final SearchContext context;
  private final Kernel kernel;
  private final int[] tileQueries = new int[Kernel.TILE];
  private final double[] tileNorms = new double[Kernel.TILE];
  private final float[][] tile = new float[Kernel.TILE][];
  private final float[][] estimates = new float[Kernel.TILE][PackedRows.MAX_ROWS];
  private final int[] passingRows = new int[PackedRows.MAX_ROWS];
  private final int[] fewRows = new int[Kernel.FEW];
  private final float[][] fewVectors = new float[Kernel.FEW][];
  private final float[] fewSums = new float[Kernel.FEW];
  private final Candidates candidates;
  private final Map<PrincipalAxes, PrincipalAxes.Sketch[]> sketches = new HashMap<>();

  /**
   * For the chunk that is being visited, the qualifying ids of each row that stands for several.
   */
  private final Map<Integer, long[]> qualifyingEqualIds = new HashMap<>();

  private int fewCount;
  private long sketchedPairs;
  private long passedPairs;
  private float[] scratch = {};

  public BlockSearch(
      QueryBlock queries, Ranking ranking, Collector collector, SearchContext context) {
    this.queries = queries;
    this.ranking = ranking;
    this.metric = ranking.metric();
    this.collector = collector;
    this.context = context;
    this.kernel = context.kernel();
    this.candidates = new Candidates(queries.size());
  }

  public QueryBlock queries() {
    return queries;
  }

  /** Returns those of the queries that have too few rows, and forgets their rows. */
  public int[] resetUnfinished(int[] among) {
    rankCandidates();
    int[] unfinished = Arrays.stream(among).filter(collector::needsMore).toArray();
    Arrays.stream(unfinished).forEach(collector::clear);
    return unfinished;
  }

  /** Throws the engine's own error unless every query has the given dimension. */
  public void requireDimension(int dimension) {
    for (int length : queries.lengths()) {
      if (length != dimension) {
        ranking.edgeCases().score(new float[length], new float[dimension]);
        throw new IllegalStateException("The score function accepted vectors of different lengths");
      }
    }
  }

  /** Scores one row against one query, without the kernel. */
  public void offer(int query, long rowId, float[] vector) {
    context.counters().add(Counter.DISTANCES, 1);
    if (metric.isInKernelRange(queries.norm(query))
        && metric.isInKernelRange(Metric.norm(vector))) {
      collector.collect(query, preciseKey(query, vector), rowId);
    } else {
      offerEdgeCase(query, vector, rowId);
    }
  }

  /**
   * Ranks, in double precision, the candidates that can still be kept. It must end every search.
   * Candidates keep their chunks in memory until this call, so a later call ranks fewer rows but
   * uses more memory.
   */
  public void rankCandidates() {
    candidates.drain(
        collector,
        (query, rows, row) ->
            collector.collect(query, preciseKey(query, original(rows, row)), rows.rowIds[row]));
  }

  /** Scores the rows of a chunk that {@code qualifies} accepts against the given queries. */
  public void visit(PackedRows chunk, int[] queryNumbers, LongPredicate qualifies) {
    context.checkCancelled().run();
    context.counters().add(Counter.DISTANCES, (long) chunk.size() * queryNumbers.length);
    PackedRows rows = cheaperForm(chunk, queryNumbers.length);
    PrincipalAxes.Sketch[] sketched =
        rows.sketches == null ? null : sketchesFor(rows.sketches.axes());
    qualifyingEqualIds.clear();
    long ruledOutBefore = sketchedPairs - passedPairs;
    int filled = 0;
    for (int query : queryNumbers) {
      if (metric.isInKernelRange(queries.norm(query))) {
        addToTile(filled++, query, rows, sketched);
        if (filled == Kernel.TILE) {
          visitTile(rows, filled, qualifies);
          filled = 0;
        }
      } else if (!metric.isUnscorable(queries.norm(query))) {
        visitWithoutKernel(rows, query, qualifies);
      }
    }
    if (filled > 0) {
      visitTile(rows, filled, qualifies);
    }
    context
        .counters()
        .add(Counter.DISTANCES_RULED_OUT, sketchedPairs - passedPairs - ruledOutBefore);
    for (PackedRows.EdgeCaseRow edgeCase : rows.edgeCaseRows) {
      if (qualifies.test(edgeCase.rowId)) {
        visitEdgeCaseRow(edgeCase, queryNumbers);
      }
    }
  }

  /** Whether few enough rows pass their sketches. Many do for a large k, or for unusual queries. */
  public boolean sketchesPay() {
    return sketchedPairs < TRIAL_ROWS * queries.size()
        || sketches.keySet().stream()
            .allMatch(axes -> axes.relativeCost((double) passedPairs / sketchedPairs) < 1);
  }

  private PackedRows cheaperForm(PackedRows rows, int visitors) {
    return rows.sketches == null || sketchesPay() || visitors < MIN_QUERIES_TO_REPACK
        ? rows
        : RowPacker.unsketched(rows, rows.sketches.originals(), metric, kernel);
  }

  private PrincipalAxes.Sketch[] sketchesFor(PrincipalAxes axes) {
    return sketches.computeIfAbsent(axes, key -> axes.sketch(queries, kernel));
  }

  private void addToTile(
      int position, int query, PackedRows rows, PrincipalAxes.Sketch @Nullable [] sketched) {
    tileQueries[position] = query;
    if (sketched != null) {
      tile[position] = sketched[query].values();
      tileNorms[position] = sketched[query].norm();
    } else if (rows.centre != null) {
      tile[position] = Metric.minus(queries.vector(query), rows.centre);
      tileNorms[position] = Metric.norm(tile[position]);
    } else {
      tile[position] = queries.vector(query);
      tileNorms[position] = queries.norm(query);
    }
  }

  private void visitTile(PackedRows rows, int filled, LongPredicate qualifies) {
    Arrays.fill(tile, filled, Kernel.TILE, tile[0]);
    kernel.estimate(tile, rows, estimates);
    for (int t = 0; t < filled; t++) {
      if (!candidates.makeRoom(collector)) {
        context.checkCancelled().run();
        rankCandidates();
      }
      collectCandidates(rows, t, qualifies);
    }
    sketchedPairs += rows.sketches == null ? 0 : (long) filled * rows.count;
  }

  private void collectCandidates(PackedRows rows, int position, LongPredicate qualifies) {
    int query = tileQueries[position];
    double norm = tileNorms[position];
    float[] estimate = estimates[position];
    // A row's key is (estimate + shift) / unit.
    double shift = metric == Metric.L2 ? norm * norm / 2 : 0;
    double unit = metric == Metric.COSINE ? norm : 1;
    double error = roundingBound(rows, norm);
    float limit = roundedUp(collector.bound(query) * unit - shift + error);
    int passing = kernel.listAtMost(estimate, 0, rows.count, limit, passingRows, 0);
    for (int i = 0; i < passing; i++) {
      int r = passingRows[i];
      if (estimate[r] > limit) {
        continue;
      }
      if (rows.equalIdsOf(r) != null) {
        collectEqualRows(rows, r, query, qualifies);
      } else if (qualifies.test(rows.rowIds[r])) {
        double least = estimate[r] + shift;
        double most = least + rows.slackOf(r, tile[position]);
        admit(rows, r, query, (least - error) / unit, (most + error) / unit);
      }
      limit = roundedUp(collector.bound(query) * unit - shift + error);
    }
    if (fewCount > 0) {
      estimateInFull(rows, query);
    }
  }

  private void admit(PackedRows rows, int row, int query, double lower, double upper) {
    passedPairs += rows.sketches == null ? 0 : 1;
    if (rows.sketches == null || upper - lower <= CLOSE_BOUNDS * metric.distanceOf(lower)) {
      addCandidate(rows, row, query, lower, upper);
      return;
    }
    fewRows[fewCount++] = row;
    if (fewCount == Kernel.FEW) {
      estimateInFull(rows, query);
    }
  }

  /** Estimates the {@link #fewRows}, which have passed their sketches. */
  private void estimateInFull(PackedRows rows, int query) {
    int count = fewCount;
    fewCount = 0;
    float[] vector = queries.vector(query);
    for (int i = 0; i < Kernel.FEW; i++) {
      fewVectors[i] = original(rows, fewRows[Math.min(i, count - 1)]);
    }
    if (metric == Metric.L2) {
      kernel.squaredDistances(vector, fewVectors, fewSums);
    } else {
      kernel.dots(vector, fewVectors, fewSums);
    }
    double norm = queries.norm(query);
    for (int i = 0; i < count; i++) {
      double key =
          metric == Metric.L2
              ? fewSums[i] / 2.0
              : fewSums[i] * (double) rows.scale[fewRows[i]] / (metric == Metric.COSINE ? norm : 1);
      double size =
          switch (metric) {
            case L2 -> key;
            case COSINE -> 1;
            case DOT -> norm * rows.maxNorm;
          };
      double error = sumRoundingBound(vector.length, size);
      if (key - error <= collector.bound(query)) {
        addCandidate(rows, fewRows[i], query, key - error, key + error);
      }
    }
  }

  private void addCandidate(PackedRows rows, int row, int query, double lower, double upper) {
    candidates.add(query, rows, row, lower);
    collector.expect(query, upper);
  }

  private void collectEqualRows(PackedRows rows, int row, int query, LongPredicate qualifies) {
    double key = preciseKey(query, original(rows, row));
    for (long rowId : qualifyingIds(rows, row, qualifies)) {
      if (!collector.collect(query, key, rowId)) {
        return;
      }
      collector.expect(query, key);
    }
  }

  private long[] qualifyingIds(PackedRows rows, int row, LongPredicate qualifies) {
    return qualifyingEqualIds.computeIfAbsent(
        row,
        key ->
            LongStream.of(requireNonNullElse(rows.equalIdsOf(row), new long[] {rows.rowIds[row]}))
                .filter(qualifies)
                .toArray());
  }

  /**
   * Returns a bound on the error of an estimate. The terms after the sum's cover the bias and the
   * centring.
   */
  private double roundingBound(PackedRows rows, double norm) {
    // For cosine, the scale divides each row's norm out.
    double rowNorm = metric == Metric.COSINE ? 1 : rows.maxNorm;
    double squares = metric == Metric.L2 ? norm * norm + rowNorm * rowNorm : 0;
    return sumRoundingBound(rows.dimension, norm * rowNorm)
        + 4 * FLOAT_ROUNDING * squares
        + (rows.sketches == null ? 0 : rows.sketches.axes().roundingBound(norm, rowNorm));
  }

  /**
   * A float sum of n products, in any order, is off by at most about n roundings of the sum of
   * their sizes, and by what underflows.
   */
  private static double sumRoundingBound(int terms, double size) {
    return (terms + 8) * (1.1 * FLOAT_ROUNDING * size + Float.MIN_NORMAL);
  }

  private void visitWithoutKernel(PackedRows rows, int query, LongPredicate qualifies) {
    context.checkCancelled().run();
    for (int r = 0; r < rows.count; r++) {
      offerEdgeCase(query, original(rows, r), qualifyingIds(rows, r, qualifies));
    }
  }

  private void visitEdgeCaseRow(PackedRows.EdgeCaseRow edgeCase, int[] queryNumbers) {
    context.checkCancelled().run();
    for (int query : queryNumbers) {
      if (!(metric.isUnscorable(edgeCase.norm) && metric.isInKernelRange(queries.norm(query)))) {
        offerEdgeCase(query, edgeCase.vector, edgeCase.rowId);
      }
    }
  }

  private void offerEdgeCase(int query, float[] vector, long... rowIds) {
    Float score =
        rowIds.length == 0 ? null : ranking.edgeCases().score(queries.vector(query), vector);
    for (int i = 0; score != null && i < rowIds.length; i++) {
      if (!collector.collect(query, metric.keyOf(score), rowIds[i])) {
        return;
      }
    }
  }

  private double preciseKey(int query, float[] row) {
    return metric.preciseKey(queries.vector(query), queries.norm(query), row);
  }

  private float[] original(PackedRows rows, int row) {
    if (rows.sketches == null && scratch.length != rows.dimension) {
      scratch = new float[rows.dimension];
    }
    return rows.original(row, scratch);
  }

  private static float roundedUp(double value) {
    return Math.nextUp((float) value);
  }
}
