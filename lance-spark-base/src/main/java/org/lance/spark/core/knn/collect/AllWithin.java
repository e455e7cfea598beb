package org.lance.spark.core.knn.collect;

import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Keeps every row within a bound, as far as they fit. Rows are ordered by query and then by id.
 * When memory is full, the later half is dropped, and a <em>ceiling</em> keeps any more such rows
 * out. The next search starts at that ceiling; see {@link WithinPages}.
 */
final class AllWithin implements Collector {
  /** While they are collected, and again in their page. */
  static final int BYTES_PER_ROW = 40;

  private final double maxKey;
  private final int capacity;

  /** The first query's rows below this id were in an earlier page. */
  private final long floorId;

  private int ceilingQuery;
  private long ceilingId = Long.MIN_VALUE;

  private int[] queries = new int[64];
  private double[] keys = new double[queries.length];
  private long[] rowIds = new long[queries.length];
  private int size;

  AllWithin(int queries, double maxKey, int capacity, long floorId) {
    this.ceilingQuery = queries;
    this.maxKey = maxKey;
    this.capacity = capacity;
    this.floorId = floorId;
  }

  @Override
  public double bound(int query) {
    return isBelowCeiling(query, Long.MIN_VALUE) ? maxKey : Double.NEGATIVE_INFINITY;
  }

  @Override
  public void expect(int query, double upperBound) {}

  @Override
  public boolean collect(int query, double key, long rowId) {
    if (key > maxKey || !isBelowCeiling(query, rowId)) {
      return false;
    }
    if (query > 0 || rowId >= floorId) {
      add(query, key, rowId);
    }
    return true;
  }

  @Override
  public boolean needsMore(int query) {
    return false;
  }

  @Override
  public void clear(int query) {
    retain(row -> queries[row] != query);
  }

  /** The number of queries whose rows are all here. */
  int finishedQueries() {
    return ceilingQuery;
  }

  /** The id from which the rows of the next query are missing. */
  long ceilingId() {
    return ceilingId;
  }

  MatchPage finish(int firstQuery) {
    boolean goesOn = ceilingId > Long.MIN_VALUE;
    int[] starts = startsOf(ceilingQuery + (goesOn ? 1 : 0));
    int[] next = starts.clone();
    double[] keysByQuery = new double[size];
    long[] idsByQuery = new long[size];
    for (int row = 0; row < size; row++) {
      keysByQuery[next[queries[row]]] = keys[row];
      idsByQuery[next[queries[row]]++] = rowIds[row];
    }
    return new MatchPage(firstQuery, new Neighbours(starts, keysByQuery, idsByQuery), goesOn);
  }

  private void add(int query, double key, long rowId) {
    if (size == queries.length) {
      int length = Math.min(capacity, 2 * size);
      queries = Arrays.copyOf(queries, length);
      keys = Arrays.copyOf(keys, length);
      rowIds = Arrays.copyOf(rowIds, length);
    }
    queries[size] = query;
    keys[size] = key;
    rowIds[size++] = rowId;
    if (size == capacity) {
      lowerCeiling();
    }
  }

  /**
   * Cuts before the query that has the middle row, or through its rows if it is the first that has
   * any.
   */
  private void lowerCeiling() {
    int[] starts = startsOf(ceilingQuery + 1);
    int cut =
        IntStream.range(0, ceilingQuery + 1)
            .filter(query -> starts[query + 1] > size / 2)
            .findFirst()
            .orElseThrow();
    ceilingQuery = cut;
    ceilingId =
        starts[cut] > 0
            ? Long.MIN_VALUE
            : IntStream.range(0, size)
                .filter(row -> queries[row] == cut)
                .mapToLong(row -> rowIds[row])
                .sorted()
                .toArray()[size / 2];
    retain(row -> isBelowCeiling(queries[row], rowIds[row]));
  }

  private int[] startsOf(int queryCount) {
    int[] starts = new int[queryCount + 1];
    for (int row = 0; row < size; row++) {
      starts[queries[row] + 1]++;
    }
    for (int query = 0; query < queryCount; query++) {
      starts[query + 1] += starts[query];
    }
    return starts;
  }

  private void retain(IntPredicate stays) {
    int kept = 0;
    for (int row = 0; row < size; row++) {
      if (stays.test(row)) {
        queries[kept] = queries[row];
        keys[kept] = keys[row];
        rowIds[kept++] = rowIds[row];
      }
    }
    size = kept;
  }

  private boolean isBelowCeiling(int query, long rowId) {
    return query < ceilingQuery || (query == ceilingQuery && rowId < ceilingId);
  }
}
