package org.lance.spark.core.knn.collect;

import java.io.Serializable;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The rows found for each query of a block. The k nearest come best first. */
public final class Neighbours implements Serializable {
  private static final long serialVersionUID = 1;

  /** Where each query's rows start, and then where the last one's end. */
  private final int[] starts;

  private final double[] keys;
  private final long[] rowIds;

  Neighbours(int[] starts, double[] keys, long[] rowIds) {
    this.starts = starts;
    this.keys = keys;
    this.rowIds = rowIds;
  }

  public int queries() {
    return starts.length - 1;
  }

  /** The rows of all the queries. */
  public int size() {
    return starts[queries()];
  }

  public int count(int query) {
    return starts[query + 1] - starts[query];
  }

  public long rowId(int query, int rank) {
    return rowIds[starts[query] + rank];
  }

  public double key(int query, int rank) {
    return keys[starts[query] + rank];
  }

  /** Takes the rows of one query after another. */
  public static final class Builder {
    private final IntStream.Builder starts = IntStream.builder().add(0);
    private final DoubleStream.Builder keys = DoubleStream.builder();
    private final LongStream.Builder rowIds = LongStream.builder();
    private int size;

    public void add(double key, long rowId) {
      keys.add(key);
      rowIds.add(rowId);
      size++;
    }

    public void endQuery() {
      starts.add(size);
    }

    public int size() {
      return size;
    }

    public Neighbours build() {
      return new Neighbours(
          starts.build().toArray(), keys.build().toArray(), rowIds.build().toArray());
    }
  }
}
