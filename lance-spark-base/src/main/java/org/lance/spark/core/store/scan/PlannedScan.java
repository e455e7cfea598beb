package org.lance.spark.core.store.scan;

import java.io.Serializable;
import java.util.Optional;
import org.lance.spark.core.slice.SlicePlan;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;

/** The rows that a scan returns: those in the planned slices that pass the filter. */
public record PlannedScan(TableRef snapshot, RowFilter filter, SlicePlan slices)
    implements Serializable {

  /**
   * An engine's scan of a Lance table. It exposes its plan to operators that read the table
   * themselves, such as the nearest-neighbour join.
   */
  public interface Source {
    /** Returns the plan, or empty if a limit, offset, top-N or count was pushed down. */
    Optional<PlannedScan> planned();
  }

  public static PlannedScan ofAll(TableRef table) {
    return new PlannedScan(
        table, RowFilter.NONE, SlicePlan.unpruned(table.read(Snapshot::fragments), "no filter"));
  }

  /** Counts the rows, but stops evaluating the filter once there are enough. */
  public long countUpTo(long enough) {
    if (filter.isNone() || slices.estimatedLiveRows() < enough) {
      return slices.estimatedLiveRows();
    }
    long rows = 0;
    try (Snapshot table = snapshot.open();
        SliceReader reader = new SliceReader(table, ScanSpec.ofIds(filter), slices.slices())) {
      while (rows < enough && reader.next()) {
        rows += reader.batch().getRowCount();
      }
    }
    return rows;
  }
}
