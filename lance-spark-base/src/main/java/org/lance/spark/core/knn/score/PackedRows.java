package org.lance.spark.core.knn.score;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A <em>chunk</em> of a few hundred rows, laid out for a kernel in panels of {@link #panelRows}
 * rows. A panel stores dimension 0 of all its rows, then dimension 1, and so on. A chunk is small
 * enough to stay in a core's cache while all of a block's queries are scored against it. Once
 * {@link RowPacker} has emitted a chunk, it never changes and threads may share it.
 */
public final class PackedRows {
  static final int MAX_ROWS = 4096;

  /** A row that bypasses the kernel, because it fails {@link Metric#isInKernelRange}. */
  static final class EdgeCaseRow {
    final long rowId;
    final float[] vector;
    final double norm;

    EdgeCaseRow(long rowId, float[] vector, double norm) {
      this.rowId = rowId;
      this.vector = vector;
      this.norm = norm;
    }
  }

  /**
   * What a chunk has whose panels hold only a <em>sketch</em> of each row.
   *
   * @param originals the rows themselves
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Sketches(PrincipalAxes axes, float[][] originals) {}

  final int dimension;
  final int panelRows;
  final float[] panels;
  final float[] bias;
  final float[] scale;
  final long[] rowIds;
  final List<EdgeCaseRow> edgeCaseRows = new ArrayList<>();
  int count;
  double maxNorm;

  /** The vector that was subtracted from every row, or null if the chunk is not centred. */
  float @Nullable [] centre;

  /** For each row that stands for several equal ones, the ids of them all, in ascending order. */
  long @Nullable [] @Nullable [] equalIds;

  @Nullable Sketches sketches;

  PackedRows(int capacity, int dimension, int panelRows) {
    int padded = (capacity + panelRows - 1) / panelRows * panelRows;
    this.dimension = dimension;
    this.panelRows = panelRows;
    this.panels = new float[padded * dimension];
    this.bias = new float[padded];
    this.scale = new float[padded];
    this.rowIds = new long[capacity];
  }

  /** Packs vectors as they are, so that the kernel's estimate is the inner product. */
  static PackedRows of(List<float[]> vectors, Kernel kernel) {
    PackedRows rows =
        new PackedRows(vectors.size(), vectors.get(0).length, kernel.panelRows(vectors.size()));
    vectors.forEach(rows::add);
    Arrays.fill(rows.scale, 1);
    return rows;
  }

  /** Returns an empty chunk for the same rows in another form. */
  PackedRows withDimension(int other, Kernel kernel) {
    PackedRows rows = new PackedRows(count, other, kernel.panelRows(count));
    System.arraycopy(rowIds, 0, rows.rowIds, 0, count);
    rows.equalIds = equalIds;
    rows.edgeCaseRows.addAll(edgeCaseRows);
    return rows;
  }

  /** Adds a row's elements, and returns its number. */
  int add(float[] vector) {
    for (int d = 0, at = offsetOf(count); d < dimension; d++, at += panelRows) {
      panels[at] = vector[d];
    }
    return count++;
  }

  /**
   * Sets a row's bias and scale so that the kernel's estimate increases with the row's sort key.
   */
  void setNorm(int row, double norm, Metric metric) {
    bias[row] = metric == Metric.L2 ? (float) (norm * norm / 2) : 0;
    scale[row] = metric == Metric.COSINE ? (float) (-1 / norm) : -1;
    maxNorm = Math.max(maxNorm, norm);
  }

  /** Returns, for each vector, the kernel's estimate for each of these rows. */
  List<float[]> products(List<float[]> vectors, Kernel kernel) {
    float[][] tile = new float[Kernel.TILE][];
    float[][] estimates = new float[Kernel.TILE][scale.length];
    List<float[]> products = new ArrayList<>();
    for (int first = 0; first < vectors.size(); first += Kernel.TILE) {
      for (int t = 0; t < Kernel.TILE; t++) {
        tile[t] = vectors.get(Math.min(first + t, vectors.size() - 1));
      }
      kernel.estimate(tile, this, estimates);
      for (int t = 0; t < Kernel.TILE && first + t < vectors.size(); t++) {
        products.add(Arrays.copyOf(estimates[t], count));
      }
    }
    return products;
  }

  /**
   * Returns how far a row's true estimate may lie above the one that the kernel gave for a query. A
   * sketch's estimate takes the two remainders to be parallel, and they may be opposite.
   */
  double slackOf(int row, float[] query) {
    int last = dimension - 1;
    return sketches == null
        ? 0
        : -2.0 * scale[row] * query[last] * panels[offsetOf(row) + last * panelRows];
  }

  long @Nullable [] equalIdsOf(int row) {
    return equalIds == null ? null : equalIds[row];
  }

  /** Returns the number of distinct rows, including the edge-case rows. */
  public int size() {
    return count + edgeCaseRows.size();
  }

  /**
   * Returns the index in {@link #panels} of a row's first element. Its other elements follow with a
   * stride of {@link #panelRows}.
   */
  int offsetOf(int row) {
    return row / panelRows * panelRows * dimension + row % panelRows;
  }

  /** Copies out a row as it is packed, that is, minus the centre. */
  void copyPacked(int row, float[] into) {
    for (int d = 0, at = offsetOf(row); d < dimension; d++, at += panelRows) {
      into[d] = panels[at];
    }
  }

  /** Returns a row exactly as it was given, which may be a copy in {@code into}. */
  float[] original(int row, float[] into) {
    if (sketches != null) {
      return sketches.originals[row];
    }
    copyPacked(row, into);
    if (centre != null) {
      for (int d = 0; d < dimension; d++) {
        into[d] += centre[d];
      }
    }
    return into;
  }
}
