package org.lance.spark.core.store.scan;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.slice.SlicePlan;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.SnapshotId;
import org.lance.spark.core.store.table.TableRef;

/** The rows that a scan returns: those in the planned slices that pass the filter. */
public record PlannedScan(TableRef snapshot, RowFilter filter, SlicePlan slices)
    implements Serializable {
  /** The driver decodes this much in a few tenths of a second, far sooner than it is shuffled. */
  private static final long MAX_COUNTED_BYTES = 256L << 20;

  private static final int MAX_COUNTED_FRAGMENTS = 64;

  /**
   * An engine's scan of a Lance table. It exposes its plan to operators that read the table
   * themselves, such as the nearest-neighbour join.
   */
  public interface Source {
    /** Returns the plan, or empty if a limit, offset, top-N or count was pushed down. */
    Optional<PlannedScan> planned();
  }

  private record CountKey(SnapshotId snapshot, String filter, long plannedRows, long most)
      implements MetadataCache.VersionKey<OptionalLong> {
    @Override
    public long bytesOf(OptionalLong count) {
      return 2L * filter.length();
    }
  }

  public static PlannedScan ofAll(TableRef table) {
    return new PlannedScan(
        table, RowFilter.NONE, SlicePlan.unpruned(table.read(Snapshot::fragments), "no filter"));
  }

  /**
   * Counts the rows, if the filter keeps no more than so many and is cheap to evaluate. A guess
   * that is too low would have the engine broadcast a large table.
   */
  public OptionalLong countIfAtMost(long most) {
    if (filter.isNone()) {
      return OptionalLong.empty();
    }
    return Caches.METADATA.get(
        new CountKey(snapshot.id(), filter.text(), slices.plannedRows(), most),
        () -> {
          List<String> columns = filter.columns().stream().map(ColumnPath::root).toList();
          if (slices.slices().size() > MAX_COUNTED_FRAGMENTS
              || slices.plannedRows() * snapshot.read(table -> RowWidth.of(table, columns))
                  > MAX_COUNTED_BYTES) {
            return OptionalLong.empty();
          }
          long rows = countUpTo(most + 1);
          return rows <= most ? OptionalLong.of(rows) : OptionalLong.empty();
        });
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
