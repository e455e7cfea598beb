package org.lance.spark.core.knn.collect;

/**
 * The best {@code k} rows so far for each of many queries, as max-heaps in flat arrays. Equal keys
 * are ordered by row id, so the result does not depend on the order in which rows arrive.
 */
final class TopK {

  static final int BYTES_PER_ENTRY = Double.BYTES + Long.BYTES;

  private final int k;
  private final double[] keys;
  private final long[] rowIds;
  private final int[] sizes;

  TopK(int queries, int k) {
    this.k = k;
    this.keys = new double[Math.multiplyExact(queries, k)];
    this.rowIds = new long[keys.length];
    this.sizes = new int[queries];
  }

  int queries() {
    return sizes.length;
  }

  int size(int query) {
    return sizes[query];
  }

  boolean isFull(int query) {
    return sizes[query] == k;
  }

  /**
   * Returns the key of the k-th best row, or infinity if there are fewer than k rows. A row with a
   * larger key cannot enter the top k.
   */
  double worstKey(int query) {
    return isFull(query) ? keys[query * k] : Double.POSITIVE_INFINITY;
  }

  double key(int query, int rank) {
    return keys[query * k + rank];
  }

  long rowId(int query, int rank) {
    return rowIds[query * k + rank];
  }

  void clear(int query) {
    sizes[query] = 0;
  }

  /** Returns whether the row is among the best so far. */
  boolean offer(int query, double key, long rowId) {
    int base = query * k;
    if (!isFull(query)) {
      int hole = sizes[query]++;
      while (hole > 0 && !isWorse(base + (hole - 1) / 2, key, rowId)) {
        move(base + (hole - 1) / 2, base + hole);
        hole = (hole - 1) / 2;
      }
      keys[base + hole] = key;
      rowIds[base + hole] = rowId;
    } else if (isWorse(base, key, rowId)) {
      replaceWorst(base, k, key, rowId);
    } else {
      return false;
    }
    return true;
  }

  /** Puts each query's rows in order, best first. No row may be offered afterwards. */
  void sort() {
    for (int query = 0; query < sizes.length; query++) {
      int base = query * k;
      for (int last = sizes[query] - 1; last > 0; last--) {
        double key = keys[base + last];
        long rowId = rowIds[base + last];
        move(base, base + last);
        replaceWorst(base, last, key, rowId);
      }
    }
  }

  private void replaceWorst(int base, int size, double key, long rowId) {
    int hole = 0;
    for (int child = 1; child < size; child = 2 * hole + 1) {
      if (child + 1 < size && isWorse(base + child + 1, keys[base + child], rowIds[base + child])) {
        child++;
      }
      if (!isWorse(base + child, key, rowId)) {
        break;
      }
      move(base + child, base + hole);
      hole = child;
    }
    keys[base + hole] = key;
    rowIds[base + hole] = rowId;
  }

  private boolean isWorse(int slot, double key, long rowId) {
    return keys[slot] > key || (keys[slot] == key && rowIds[slot] > rowId);
  }

  private void move(int from, int to) {
    keys[to] = keys[from];
    rowIds[to] = rowIds[from];
  }
}
