package org.lance.spark.core.store.vector;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.SnapshotId;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** The ids of the live rows of some slices that pass a filter. All of a JVM's tasks share them. */
record QualifyingRows(Roaring64NavigableMap ids, long count) {
  record Key(
      SnapshotId snapshot, RowFilter filter, Optional<UUID> chosen, List<FragmentSlices> slices)
      implements MetadataCache.VersionKey<QualifyingRows> {
    @Override
    public long bytesOf(QualifyingRows rows) {
      return rows.ids.getLongSizeInBytes();
    }
  }

  static QualifyingRows of(StoredVectorTable table, List<FragmentSlices> slices) {
    // Chosen rows have passed the filter already.
    RowFilter filter = table.plan().chosen() == null ? table.plan().filter() : RowFilter.NONE;
    return table
        .snapshot()
        .cached(
            keyOf(table, slices),
            () -> {
              Roaring64NavigableMap ids = new Roaring64NavigableMap();
              table.forEachId(filter, table.isChosen(), slices, ids::addLong);
              ids.runOptimize();
              return new QualifyingRows(ids, ids.getLongCardinality());
            });
  }

  static Key keyOf(StoredVectorTable table, List<FragmentSlices> slices) {
    NearestPlan plan = table.plan();
    return new Key(
        table.snapshot().id(),
        plan.filter(),
        Optional.ofNullable(plan.chosen()).map(ChosenRows::id),
        slices);
  }
}
