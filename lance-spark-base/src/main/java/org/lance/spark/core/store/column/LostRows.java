package org.lance.spark.core.store.column;

import static java.util.stream.Collectors.toSet;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowAddress;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds out what has become of rows that were given values, but are not in the latest version. A
 * row that was deleted needs none. One that was moved would lose its values, which is an error.
 */
final class LostRows {
  private LostRows() {}

  /**
   * Walks back through the table's versions until each row has been seen to be deleted.
   *
   * @param lost the rows' offsets by fragment, which this empties
   * @param readVersion the version that the statement read
   */
  static void requireDeleted(Map<Integer, RoaringBitmap> lost, Snapshot latest, long readVersion) {
    TableLocation table = latest.location();
    Set<String> laterFiles = Set.of();
    for (long version = latest.version(); ; version--) {
      lost.values().removeIf(RoaringBitmap::isEmpty);
      if (lost.isEmpty()) {
        return;
      }
      try (Snapshot past = open(table, version).orElseThrow(() -> stale(table, lost, "has no"))) {
        Set<String> files = filesOf(past);
        for (Map.Entry<Integer, RoaringBitmap> rows : lost.entrySet()) {
          RoaringBitmap found =
              RoaringBitmap.and(
                  rows.getValue(), liveOffsets(past, fragmentIn(past, rows.getKey())));
          // The next version has removed these rows. With new files, it may hold them elsewhere.
          if (!found.isEmpty() && !files.containsAll(laterFiles)) {
            throw version >= readVersion
                ? StoreException.Conflict.of(table, "updated or moved some of the same rows")
                : stale(table, Map.of(rows.getKey(), found), "has moved the");
          }
          rows.getValue().andNot(found);
        }
        laterFiles = files;
      }
    }
  }

  static FragmentInfo fragmentIn(Snapshot table, int id) {
    return table.fragments().stream()
        .filter(fragment -> fragment.id() == id)
        .findAny()
        .orElse(new FragmentInfo(id, 0, 0, 0));
  }

  static RoaringBitmap liveOffsets(Snapshot table, FragmentInfo fragment) {
    if (fragment.deletedRows() == 0) {
      return RoaringBitmap.bitmapOfRange(0, fragment.physicalRows());
    }
    RoaringBitmap live = new RoaringBitmap();
    SliceReader.forEachBatch(
        table,
        ScanSpec.ofIds(RowFilter.NONE, Columns.ROW_ADDRESS),
        List.of(FragmentSlices.whole(fragment)),
        batch ->
            Arrays.stream(Longs.of(batch.getVector(Columns.ROW_ADDRESS)))
                .forEach(address -> live.add(RowAddress.offsetOf(address))));
    return live;
  }

  private static Optional<Snapshot> open(TableLocation table, long version) {
    try {
      return version > 0 ? Optional.of(Snapshot.open(table, version)) : Optional.empty();
    } catch (StoreException.NotFound vacuumed) {
      return Optional.empty();
    }
  }

  private static Set<String> filesOf(Snapshot table) {
    return table.fragmentMetadata().values().stream()
        .flatMap(fragment -> WrittenFragments.pathsOf(fragment).stream())
        .collect(toSet());
  }

  private static IllegalArgumentException stale(
      TableLocation table, Map<Integer, RoaringBitmap> rows, String verb) {
    Map.Entry<Integer, RoaringBitmap> first = rows.entrySet().iterator().next();
    return new IllegalArgumentException(
        "The Lance table at "
            + table
            + " "
            + verb
            + " row with _rowaddr "
            + (RowAddress.firstOf(first.getKey())
                + Integer.toUnsignedLong(first.getValue().first()))
            + ", so nothing was changed. An address goes stale when OPTIMIZE or an update moves its"
            + " row. Take the addresses from the table as it is now.");
  }
}
