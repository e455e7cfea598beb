package org.lance.spark.convert.write;

import java.util.List;
import java.util.function.Consumer;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.InternalRow;
import org.lance.spark.core.store.table.LanceRuntime;

/** Copies Spark's rows into an Arrow batch. */
public final class BatchBuilder implements AutoCloseable {
  private static final int FIRST_CAPACITY = 16;

  private final VectorSchemaRoot batch;
  private final ColumnWriter[] columns;
  private int rows;
  private long bytes;

  /** Creates a builder, or throws an error that names a column that cannot be written. */
  public BatchBuilder(Schema schema, boolean storesNullStructs) {
    List<FieldVector> vectors =
        schema.getFields().stream()
            .map(field -> field.createVector(LanceRuntime.allocator()))
            .toList();
    this.batch = new VectorSchemaRoot(schema, vectors, 0);
    this.columns =
        vectors.stream()
            .map(vector -> ColumnWriter.of(vector, vector.getName(), storesNullStructs))
            .toArray(ColumnWriter[]::new);
  }

  public int rows() {
    return rows;
  }

  /** Returns the approximate size of the rows in memory. */
  public long bytes() {
    return bytes;
  }

  public void add(InternalRow row) {
    for (int column = 0; column < columns.length; column++) {
      bytes += columns[column].write(row, column, rows);
    }
    rows++;
  }

  /** Adds a row whose columns are at other positions. */
  public void add(InternalRow row, int[] ordinals) {
    for (int column = 0; column < columns.length; column++) {
      bytes += columns[column].write(row, ordinals[column], rows);
    }
    rows++;
  }

  /**
   * Passes the batch to {@code target}, which must not retain it, and then starts an empty batch in
   * new buffers with room for as many rows.
   */
  public void drainTo(Consumer<VectorSchemaRoot> target) {
    batch.setRowCount(rows);
    target.accept(batch);
    for (FieldVector vector : batch.getFieldVectors()) {
      vector.clear();
      vector.setInitialCapacity(Math.max(FIRST_CAPACITY, rows));
      vector.allocateNew();
    }
    rows = 0;
    bytes = 0;
  }

  /** Allocates the first buffers. They are small, since a single row may be huge. */
  public BatchBuilder start() {
    drainTo(empty -> {});
    return this;
  }

  @Override
  public void close() {
    batch.close();
  }
}
