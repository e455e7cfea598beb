package org.lance.spark.core.knn;

import java.util.Arrays;
import java.util.function.LongPredicate;

/**
 * Keeps the best rows for a block of queries while a strategy shows it rows.
 *
 * <p>The kernel only nominates. Its float estimate of a row's key is within a known bound of the
 * truth, every row that might beat the k-th best within that bound is nominated, and nominees are
 * ranked by the plain formula. So the result is that of the plain formula on every row shown.
 */
final class BlockSearch {
  private static final double FLOAT_ROUNDING = 0x1p-24;

  private final QueryBlock queries;
  private final Ranking ranking;
  private final Metric metric;
  private final int k;
  private final SearchContext context;
  private final double[] norms;
  private final TopK best;

  private final int[] tileQueries = new int[Kernel.TILE];
  private final double[] tileNorms = new double[Kernel.TILE];
  private final float[][] tile = new float[Kernel.TILE][];
  private final float[][] estimates = new float[Kernel.TILE][PackedRows.MAX_ROWS];
  private final long[] nominees = new long[PackedRows.MAX_ROWS];
  private final TopK bestEstimates;
  private float[] row = {};

  BlockSearch(QueryBlock queries, Ranking ranking, int k, SearchContext context) {
    this.queries = queries;
    this.ranking = ranking;
    this.metric = ranking.metric();
    this.k = k;
    this.context = context;
    this.norms = new double[queries.size()];
    Arrays.setAll(norms, query -> Metric.norm(queries.vector(query)));
    this.best = new TopK(queries.size(), k);
    this.bestEstimates = new TopK(1, Math.min(k, PackedRows.MAX_ROWS));
  }

  float[] vector(int query) {
    return queries.vector(query);
  }

  double norm(int query) {
    return norms[query];
  }

  boolean isFull(int query) {
    return best.isFull(query);
  }

  void forget(int query) {
    best.clear(query);
  }

  Neighbours finish() {
    return new Neighbours(best, metric);
  }

  /** Fails, in the engine's own words, unless every query is as long as a row of the table. */
  void requireDimension(int dimension) {
    for (int length : queries.lengths()) {
      if (length != dimension) {
        ranking.edgeCases().score(new float[length], new float[dimension]);
        throw new IllegalStateException("A formula scored vectors of different lengths");
      }
    }
  }

  /** Shows one row to one query. */
  void offer(int query, long rowId, float[] vector) {
    context.counters().add(Counter.DISTANCES, 1);
    if (metric.isOrdinary(norms[query]) && metric.isOrdinary(Metric.norm(vector))) {
      offerOrdinary(query, rowId, vector);
    } else {
      offerOdd(query, rowId, vector);
    }
  }

  /** Shows the rows that {@code qualifies} accepts to each of the given queries. */
  void visit(PackedRows rows, int[] visitors, LongPredicate qualifies) {
    context.checkCancelled().run();
    context.counters().add(Counter.DISTANCES, (long) rows.size() * visitors.length);
    if (row.length != rows.dimension) {
      row = new float[rows.dimension];
    }
    int filled = 0;
    for (int query : visitors) {
      if (metric.isOrdinary(norms[query])) {
        tileQueries[filled++] = query;
        if (filled == Kernel.TILE) {
          visitTile(rows, filled, qualifies);
          filled = 0;
        }
      } else if (!metric.isUnscorable(norms[query])) {
        visitWithoutKernel(rows, query, qualifies);
      }
    }
    if (filled > 0) {
      visitTile(rows, filled, qualifies);
    }
    for (PackedRows.OddRow odd : rows.oddRows) {
      if (qualifies.test(odd.rowId)) {
        visitOddRow(odd, visitors);
      }
    }
  }

  private void visitTile(PackedRows rows, int filled, LongPredicate qualifies) {
    float[] centre = rows.centre;
    for (int t = 0; t < filled; t++) {
      float[] query = queries.vector(tileQueries[t]);
      tile[t] = centre == null ? query : minus(query, centre);
      tileNorms[t] = centre == null ? norms[tileQueries[t]] : Metric.norm(tile[t]);
    }
    Arrays.fill(tile, filled, Kernel.TILE, tile[0]);
    context.kernel().estimate(tile, rows, estimates);
    for (int t = 0; t < filled; t++) {
      rank(rows, tileQueries[t], tileNorms[t], estimates[t], qualifies);
    }
  }

  private void rank(
      PackedRows rows, int query, double norm, float[] estimate, LongPredicate qualifies) {
    double error = roundingBound(rows, norm);
    int count = nominate(rows, estimate, limit(query, norm, error), error, qualifies);
    Arrays.sort(nominees, 0, count);
    for (int i = 0; i < count; i++) {
      int nominee = (int) nominees[i];
      if (estimate[nominee] > limit(query, norm, error)) {
        return;
      }
      rows.copyOriginal(nominee, row);
      offerOrdinary(query, rows.rowIds[nominee], row);
    }
  }

  /** Lists the rows whose estimate is within the limit, each as its estimate and its index. */
  private int nominate(
      PackedRows rows, float[] estimate, float firstLimit, double error, LongPredicate qualifies) {
    Kernel kernel = context.kernel();
    bestEstimates.clear(0);
    float limit = firstLimit;
    int count = 0;
    for (int r = kernel.nextAtMost(estimate, 0, rows.count, limit);
        r < rows.count;
        r = kernel.nextAtMost(estimate, r + 1, rows.count, limit)) {
      if (qualifies.test(rows.rowIds[r])) {
        nominees[count++] = (long) sortableBits(estimate[r]) << 32 | r;
        if (k < rows.count) {
          // k rows are at worst one error above their estimates, and any other at best one below.
          bestEstimates.offer(0, estimate[r], r);
          limit = Math.min(limit, roundedUp(bestEstimates.worstKey(0) + 2 * error));
        }
      }
    }
    int kept = 0;
    for (int i = 0; i < count; i++) {
      if (estimate[(int) nominees[i]] <= limit) {
        nominees[kept++] = nominees[i];
      }
    }
    return kept;
  }

  /** The highest estimate that a row at least as good as the query's k-th best can have. */
  private float limit(int query, double norm, double error) {
    double key = best.worstKey(query);
    if (key == Double.NEGATIVE_INFINITY) {
      return Float.NEGATIVE_INFINITY;
    }
    double estimate =
        switch (metric) {
          case L2 -> (key * key - norm * norm) / 2;
          case COSINE -> key * norm;
          case DOT -> key;
        };
    return roundedUp(estimate + error);
  }

  /**
   * How far an estimate can be from the truth. A float sum of n products, in any order, is off by
   * at most about n roundings of |query| |row|. The rest covers the bias, the centring and
   * underflow.
   */
  private double roundingBound(PackedRows rows, double norm) {
    double product = metric == Metric.COSINE ? norm : norm * rows.maxNorm;
    double squares = metric == Metric.L2 ? norm * norm + rows.maxNorm * rows.maxNorm : 0;
    return (rows.dimension + 8) * (1.1 * FLOAT_ROUNDING * product + Float.MIN_NORMAL)
        + 4 * FLOAT_ROUNDING * squares;
  }

  private void visitWithoutKernel(PackedRows rows, int query, LongPredicate qualifies) {
    context.checkCancelled().run();
    for (int r = 0; r < rows.count; r++) {
      if (qualifies.test(rows.rowIds[r])) {
        rows.copyOriginal(r, row);
        offerOdd(query, rows.rowIds[r], row);
      }
    }
  }

  private void visitOddRow(PackedRows.OddRow odd, int[] visitors) {
    context.checkCancelled().run();
    for (int query : visitors) {
      if (!(metric.isUnscorable(odd.norm) && metric.isOrdinary(norms[query]))) {
        offerOdd(query, odd.rowId, odd.vector);
      }
    }
  }

  private void offerOrdinary(int query, long rowId, float[] vector) {
    best.offer(query, metric.keyOf(metric.preciseScore(queries.vector(query), vector)), rowId);
  }

  private void offerOdd(int query, long rowId, float[] vector) {
    Float score = ranking.edgeCases().score(queries.vector(query), vector);
    if (score != null) {
      best.offer(query, metric.keyOf(score), rowId);
    }
  }

  private static float[] minus(float[] vector, float[] centre) {
    float[] moved = new float[vector.length];
    for (int d = 0; d < moved.length; d++) {
      moved[d] = vector[d] - centre[d];
    }
    return moved;
  }

  private static float roundedUp(double value) {
    return Math.nextUp((float) value);
  }

  private static int sortableBits(float value) {
    int bits = Float.floatToRawIntBits(value);
    return bits ^ ((bits >> 31) & Integer.MAX_VALUE);
  }
}
