package org.lance.spark.backfill;

import java.util.List;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.convert.read.Projection;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowAddress;
import org.lance.spark.core.zone.RowRanges;

/** Reads some columns of a fragment's live rows, from an offset on. */
final class OldValues implements AutoCloseable {
  private final Snapshot table;
  private final Projection projection;
  private final SliceReader scan;
  private final int addressColumn;
  private @Nullable ColumnarBatch batch;
  private int row;

  OldValues(Snapshot table, Schema columns, FragmentInfo fragment, long start) {
    this.table = table;
    this.addressColumn = columns.getFields().size();
    this.projection =
        Projection.of(SparkSchemas.of(columns).add(Columns.ROW_ADDRESS, DataTypes.LongType), table);
    int batchRows = RowWidth.batchRows(RowWidth.of(table, projection.storedColumns()));
    this.scan =
        new SliceReader(
            table,
            new ScanSpec(projection.paths(), RowFilter.NONE, batchRows),
            List.of(new FragmentSlices(fragment, RowRanges.of(start, fragment.physicalRows()))));
  }

  /** Returns a live row, which is valid until the next call. Offsets must come in order. */
  InternalRow at(long offset) {
    for (; ; row++) {
      if (batch == null || row == batch.numRows()) {
        closeBatch();
        if (!scan.next()) {
          throw new IllegalStateException("The scan has ended before the live row " + offset);
        }
        batch = projection.view(table, scan.batch());
        row = 0;
      }
      if (RowAddress.offsetOf(batch.column(addressColumn).getLong(row)) == offset) {
        return batch.getRow(row);
      }
    }
  }

  @Override
  public void close() {
    try (scan) {
      closeBatch();
    }
  }

  private void closeBatch() {
    if (batch != null) {
      batch.close();
      batch = null;
    }
  }
}
