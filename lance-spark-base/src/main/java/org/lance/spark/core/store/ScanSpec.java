package org.lance.spark.core.store;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.lance.ipc.ScanOptions;

/**
 * What a reader returns from the slices that it is handed.
 *
 * @param columns top-level names, which may include {@code _rowid} and {@code _rowaddr}
 */
public record ScanSpec(List<String> columns, RowFilter filter, int batchRows)
    implements Serializable {
  private static final int BATCHES_READ_AHEAD = 4;
  private static final int ID_BATCH_ROWS = 1 << 16;

  public ScanSpec {
    columns = List.copyOf(columns);
  }

  /** A scan for row ids or addresses alone, which reads no column but those of the filter. */
  static ScanSpec ofIds(RowFilter filter, String... idColumns) {
    return new ScanSpec(List.of(idColumns), filter, ID_BATCH_ROWS);
  }

  ScanSpec withFilter(RowFilter other) {
    return new ScanSpec(columns, other, batchRows);
  }

  ScanOptions.Builder options() {
    List<String> stored = new ArrayList<>(columns);
    // Files of format 0.1 cannot be scanned for no column at all.
    ScanOptions.Builder scan =
        new ScanOptions.Builder()
            .withRowId(stored.remove(Columns.ROW_ID) || columns.isEmpty())
            .withRowAddress(stored.remove(Columns.ROW_ADDRESS))
            .columns(stored)
            .batchSize(batchRows)
            .batchReadahead(BATCHES_READ_AHEAD)
            .collectStats(true);
    filter.applyTo(scan);
    return scan;
  }
}
