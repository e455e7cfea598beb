package org.lance.spark.backfill;

import static java.util.Objects.requireNonNull;

import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.jspecify.annotations.Nullable;
import org.lance.spark.convert.write.BatchBuilder;
import org.lance.spark.core.store.column.ColumnFiles;
import org.lance.spark.core.store.column.FragmentAssignment;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.write.SingleFileWriter;
import org.lance.spark.core.zone.RowAddress;

/**
 * Writes some columns of one fragment: a value for each of its physical rows, in order. The rows
 * that are given no values get their old ones, or NULL if the columns are new.
 */
final class FragmentColumns implements AutoCloseable {
  private final Snapshot table;
  private final ColumnWriters job;
  private final Schema schema;
  private final FragmentAssignment assignment;
  private final BatchBuilder batch;
  private final InternalRow nulls;
  private final int[] inOrder;
  private final int[] given;
  private final boolean fillsWithNulls;
  private @Nullable SingleFileWriter file;
  private @Nullable OldValues old;

  /** The number of physical rows written so far. */
  private long position;

  FragmentColumns(Snapshot table, int fragment, ColumnWriters job) {
    this.table = table;
    this.job = job;
    this.schema = job.files().spec().schema();
    this.assignment = new FragmentAssignment(table, fragment);
    this.nulls = new GenericInternalRow(schema.getFields().size());
    this.inOrder = IntStream.range(0, nulls.numFields()).toArray();
    this.given = job.positions().stream().mapToInt(Integer::intValue).toArray();
    this.fillsWithNulls =
        schema.getFields().stream()
            .allMatch(
                column ->
                    column.isNullable()
                        && (column.getChildren().isEmpty() || Columns.isBlob(column)));
    this.batch = new BatchBuilder(schema, job.files().spec().storesNullStructs()).start();
  }

  int id() {
    return assignment.fragment().id();
  }

  void set(long address, InternalRow values) {
    if (assignment.assign(address)) {
      long offset = RowAddress.offsetOf(address);
      keepRowsBefore(offset);
      write(offset, values, given);
    }
  }

  ColumnFiles finish() {
    if (position == 0) {
      return assignment.finish();
    }
    keepRowsBefore(assignment.fragment().physicalRows());
    flush();
    return assignment.finish(requireNonNull(file));
  }

  @Override
  public void close() {
    try (batch;
        SingleFileWriter unfinished = file;
        OldValues scan = old) {
      file = null;
      old = null;
    }
  }

  private void keepRowsBefore(long end) {
    for (long row = assignment.nextLive(position); row < end; row = assignment.nextLive(position)) {
      if (job.areNew()) {
        write(row, nulls, inOrder);
      } else {
        if (old == null) {
          old = new OldValues(table, schema, assignment.fragment(), row);
        }
        write(row, old.at(row), inOrder);
      }
    }
  }

  /**
   * Writes a live row, and fills the deleted rows around it. They repeat its values where NULL is
   * not allowed, and in nested columns, whose long runs of NULL Lance stores badly.
   */
  private void write(long offset, InternalRow values, int[] ordinals) {
    for (long end = assignment.nextLive(offset + 1); position < end; position++) {
      if (position != offset && fillsWithNulls) {
        batch.add(nulls, inOrder);
      } else {
        batch.add(values, ordinals);
      }
      if (batch.rows() >= job.files().batchRows() || batch.bytes() >= job.files().batchBytes()) {
        flush();
      }
    }
  }

  private void flush() {
    if (file == null) {
      file = new SingleFileWriter(job.files().spec(), schema);
    }
    if (batch.rows() > 0) {
      batch.drainTo(file::write);
    }
  }
}
