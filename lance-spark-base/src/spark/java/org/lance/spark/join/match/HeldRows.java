package org.lance.spark.join.match;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.lance.spark.convert.read.Projection;
import org.lance.spark.core.store.table.Snapshot;

/** Right rows that are in memory, in batches, and that are found by their ids. */
final class HeldRows implements AutoCloseable {
  /** The memory that finds a row. */
  static final int BYTES_PER_ROW = 2 * Long.BYTES + 2 * Integer.BYTES;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Part(long[] ids, ColumnarBatch view, Runnable release) {}

  private final Snapshot table;
  private final Projection columns;
  private final List<Part> parts = new ArrayList<>();
  private long bytes;

  // The rows in the order of their ids, and where each one is.
  private long[] rowIds = {};
  private int[] partOfRow = {};
  private int[] positionInPart = {};

  HeldRows(Snapshot table, Projection columns) {
    this.table = table;
    this.columns = columns;
  }

  /** Takes a batch, which {@code release} frees. Its rows can be found after {@link #index}. */
  void add(long[] ids, VectorSchemaRoot batch, Runnable release) {
    try {
      parts.add(new Part(ids, columns.view(table, batch), release));
    } catch (RuntimeException e) {
      release.run();
      throw e;
    }
    bytes += batch.getFieldVectors().stream().mapToLong(FieldVector::getBufferSize).sum();
  }

  /** The memory that the rows take outside the heap. */
  long bytes() {
    return bytes;
  }

  void index() {
    rowIds = parts.stream().flatMapToLong(part -> Arrays.stream(part.ids)).toArray();
    Arrays.sort(rowIds);
    partOfRow = new int[rowIds.length];
    positionInPart = new int[rowIds.length];
    int row = -1;
    for (int part = 0; part < parts.size(); part++) {
      long[] ids = parts.get(part).ids;
      for (int position = 0; position < ids.length; position++) {
        // The ids usually come in order.
        boolean isNext = row + 1 < rowIds.length && rowIds[row + 1] == ids[position];
        row = isNext ? row + 1 : Arrays.binarySearch(rowIds, ids[position]);
        partOfRow[row] = part;
        positionInPart[row] = position;
      }
    }
  }

  /** Returns the row, which is valid until the next call, or null if it is not held. */
  @Nullable InternalRow find(long rowId) {
    int row = Arrays.binarySearch(rowIds, rowId);
    return row < 0 ? null : parts.get(partOfRow[row]).view.getRow(positionInPart[row]);
  }

  /** Frees the rows. Others may be added afterwards. */
  @Override
  public void close() {
    rowIds = new long[0];
    bytes = 0;
    for (Part part : parts) {
      part.view.close();
      part.release.run();
    }
    parts.clear();
  }
}
