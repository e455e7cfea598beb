package org.lance.spark.core.store.scan;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.SnapshotId;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * Finds out whether an index still has entries for rows that another program has since updated.
 *
 * <p>Lance takes such rows' fragments off the index's list, but leaves the entries. Extending the
 * index puts the fragments back on the list, and the old values then match again.
 */
public final class StaleEntries {
  private record Key(SnapshotId snapshot, String index)
      implements MetadataCache.VersionKey<Boolean> {
    @Override
    public long bytesOf(Boolean mayExist) {
      return 0;
    }
  }

  private StaleEntries() {}

  /** May also be true of an index that has none, which only costs a rebuild. */
  public static boolean mayExist(Snapshot table, List<IndexSegment> index) {
    return table.cached(new Key(table.id(), index.get(0).name()), () -> search(table, index));
  }

  private static boolean search(Snapshot table, List<IndexSegment> index) {
    List<FragmentInfo> uncovered =
        table.fragments().stream()
            .filter(
                fragment ->
                    index.stream()
                        .noneMatch(segment -> segment.fragments().contains(fragment.id())))
            .toList();
    if (uncovered.isEmpty() || !table.canListFragments()) {
      return false;
    }
    long builtOn = index.stream().mapToLong(IndexSegment::builtOn).max().orElseThrow();
    return table.hasStableRowIds()
        ? hasOlderRows(table, uncovered, builtOn)
        : hasOlderFragment(table, uncovered, builtOn);
  }

  /** Entries hold row ids, and an updated row takes its id along to a new fragment. */
  private static boolean hasOlderRows(Snapshot table, List<FragmentInfo> uncovered, long builtOn) {
    String older =
        Columns.CREATED_AT
            + " <= "
            + builtOn
            + " OR "
            + Columns.UPDATED_AT
            + " > "
            + Columns.CREATED_AT;
    return SliceReader.count(
            table,
            new RowFilter(older, false),
            uncovered.stream().map(FragmentSlices::whole).toList())
        > 0;
  }

  /** Entries hold row addresses, which only a column that is rewritten in place keeps. */
  private static boolean hasOlderFragment(
      Snapshot table, List<FragmentInfo> uncovered, long builtOn) {
    Set<Integer> older = new HashSet<>();
    try (Snapshot then = Snapshot.open(table.location(), builtOn)) {
      then.fragments().forEach(fragment -> older.add(fragment.id()));
    } catch (StoreException.NotFound vacuumed) {
      // A rewritten column has a file of its own.
      table.fragmentMetadata().values().stream()
          .filter(fragment -> fragment.getFiles().size() > 1)
          .forEach(fragment -> older.add(fragment.getId()));
    }
    return uncovered.stream().map(FragmentInfo::id).anyMatch(older::contains);
  }
}
