package org.lance.spark.core.knn.score;

import java.util.Arrays;
import org.lance.spark.core.knn.collect.Collector;

/** A buffer of rows that may be in a query's top k, and that await ranking in double precision. */
final class Candidates {
  private static final int MIN_CAPACITY = 1 << 19;
  private static final int CAPACITY_PER_QUERY = 32;
  private static final int BYTES_EACH = 20;
  static final int BYTES_PER_QUERY = CAPACITY_PER_QUERY * BYTES_EACH;

  interface Visitor {
    void visit(int query, PackedRows rows, int row);
  }

  /**
   * Draining a full buffer does not change the result; it only ranks some rows that later ones
   * would have eliminated.
   */
  private final int capacity;

  private PackedRows[] chunks = new PackedRows[1024];
  private long[] queriesAndRows = new long[chunks.length];
  private double[] lowerBounds = new double[chunks.length];
  private int size;

  Candidates(int queries) {
    this.capacity = Math.max(MIN_CAPACITY, queries * CAPACITY_PER_QUERY);
  }

  /**
   * Makes room for the candidates of one more query in one more chunk, by dropping those that are
   * past their bounds. Returns false if too many are left, and the buffer must be drained.
   */
  boolean makeRoom(Collector bounds) {
    if (size <= capacity - PackedRows.MAX_ROWS) {
      return true;
    }
    int kept = 0;
    for (int i = 0; i < size; i++) {
      if (lowerBounds[i] <= bounds.bound(queryOf(i))) {
        chunks[kept] = chunks[i];
        queriesAndRows[kept] = queriesAndRows[i];
        lowerBounds[kept++] = lowerBounds[i];
      }
    }
    truncate(kept);
    return kept < capacity * 3L / 4;
  }

  void add(int query, PackedRows rows, int row, double lowerBound) {
    if (size == chunks.length) {
      int length = Math.min(capacity, 2 * size);
      chunks = Arrays.copyOf(chunks, length);
      queriesAndRows = Arrays.copyOf(queriesAndRows, length);
      lowerBounds = Arrays.copyOf(lowerBounds, length);
    }
    chunks[size] = rows;
    queriesAndRows[size] = (long) query << Integer.SIZE | row;
    lowerBounds[size++] = lowerBound;
  }

  /**
   * Visits the candidates that are within their bounds, chunk by chunk as they were added, and
   * releases the chunks.
   */
  void drain(Collector bounds, Visitor visitor) {
    for (int i = 0; i < size; i++) {
      if (lowerBounds[i] <= bounds.bound(queryOf(i))) {
        visitor.visit(queryOf(i), chunks[i], (int) queriesAndRows[i]);
      }
    }
    truncate(0);
  }

  private int queryOf(int candidate) {
    return (int) (queriesAndRows[candidate] >>> Integer.SIZE);
  }

  private void truncate(int kept) {
    Arrays.fill(chunks, kept, size, null);
    size = kept;
  }
}
