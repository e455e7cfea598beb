package org.lance.spark.backfill;

import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DeltaWriter;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.SerializedValue;
import org.lance.spark.core.store.column.ColumnFiles;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.write.TableFolder;
import org.lance.spark.core.zone.RowAddress;
import org.lance.spark.write.WriterFactory;

/**
 * Opens a task's writer of columns, on an executor.
 *
 * @param positions where the columns are in a row of the job
 */
record ColumnWriters(TableRef base, WriterFactory files, List<Integer> positions, boolean areNew)
    implements DeltaWriterFactory {
  @Override
  public DeltaWriter<InternalRow> createWriter(int partitionId, long taskId) {
    return new Writer();
  }

  /** Takes rows in the order of their addresses, and keeps one fragment open. */
  private final class Writer implements DeltaWriter<InternalRow> {
    private final Snapshot table = base.open();
    private final ColumnFiles finished = new ColumnFiles();
    private @Nullable FragmentColumns open;

    /** A backfill's row has its address after its columns. */
    @Override
    public void insert(InternalRow row) {
      if (row.isNullAt(positions.size())) {
        throw new IllegalArgumentException(
            "A row of the view has a NULL _rowaddr, so nothing was changed. Filter such rows out.");
      }
      set(row.getLong(positions.size()), row);
    }

    @Override
    public void update(InternalRow metadata, InternalRow address, InternalRow row) {
      set(address.getLong(0), row);
    }

    @Override
    public void delete(InternalRow metadata, InternalRow address) {
      throw new UnsupportedOperationException("A write of columns deletes no rows");
    }

    @Override
    public SerializedValue commit() {
      finishFragment();
      WriterFactory.report(finished.written());
      return new SerializedValue(finished);
    }

    @Override
    public void abort() {
      closeFragment();
      TableFolder.discard(base.location(), finished.written());
    }

    @Override
    public void close() {
      try (table) {
        closeFragment();
      }
    }

    private void set(long address, InternalRow values) {
      int fragment = RowAddress.fragmentOf(address);
      if (open == null || open.id() != fragment) {
        finishFragment();
        open = new FragmentColumns(table, fragment, ColumnWriters.this);
      }
      open.set(address, values);
    }

    private void finishFragment() {
      if (open != null) {
        finished.addAll(open.finish());
      }
      closeFragment();
    }

    private void closeFragment() {
      if (open != null) {
        open.close();
        open = null;
      }
    }
  }
}
