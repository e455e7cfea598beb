package org.lance.spark.core.knn.collect;

import java.util.Arrays;

/** Keeps the k nearest rows of each query, among those within a bound. */
public final class NearestK implements Collector {
  private final TopK best;

  /** For each query, the k smallest upper bounds that were announced. */
  private final TopK upperBounds;

  /**
   * The lesser of the two heaps' worst keys. A search asks for it so often that it must be in the
   * CPU's cache.
   */
  private final double[] bounds;

  private final Limit limit;

  public NearestK(int queries, Limit limit) {
    this.limit = limit;
    this.best = new TopK(queries, limit.k());
    this.upperBounds = new TopK(queries, limit.k());
    this.bounds = new double[queries];
    Arrays.fill(bounds, limit.maxKey());
  }

  public static long bytesPerQuery(int k) {
    return 2L * k * TopK.BYTES_PER_ENTRY;
  }

  @Override
  public double bound(int query) {
    return bounds[query];
  }

  @Override
  public void expect(int query, double upperBound) {
    if (upperBound < bounds[query]) {
      offer(upperBounds, query, upperBound, 0);
    }
  }

  @Override
  public boolean collect(int query, double key, long rowId) {
    return key <= limit.maxKey() && offer(best, query, key, rowId);
  }

  @Override
  public boolean needsMore(int query) {
    return !limit.isBounded() && !best.isFull(query);
  }

  @Override
  public void clear(int query) {
    best.clear(query);
    upperBounds.clear(query);
    bounds[query] = limit.maxKey();
  }

  /** Adds the rows that another search has found for one of its queries. */
  public void collectAll(int query, Neighbours other, int otherQuery) {
    for (int rank = 0; rank < other.count(otherQuery); rank++) {
      collect(query, other.key(otherQuery, rank), other.rowId(otherQuery, rank));
    }
  }

  /** Ends the collection. */
  public Neighbours finish() {
    best.sort();
    Neighbours.Builder sorted = new Neighbours.Builder();
    for (int query = 0; query < best.queries(); query++) {
      for (int rank = 0; rank < best.size(query); rank++) {
        sorted.add(best.key(query, rank), best.rowId(query, rank));
      }
      sorted.endQuery();
    }
    return sorted.build();
  }

  private boolean offer(TopK heaps, int query, double key, long rowId) {
    boolean kept = heaps.offer(query, key, rowId);
    bounds[query] = Math.min(bounds[query], heaps.worstKey(query));
    return kept;
  }
}
