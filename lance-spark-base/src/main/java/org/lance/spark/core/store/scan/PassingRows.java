package org.lance.spark.core.store.scan;

import java.util.Arrays;
import java.util.List;
import java.util.function.LongPredicate;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.FragmentInfo;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Tells which of some row ids belong to live rows that lie in some slices and pass a filter. */
public final class PassingRows {
  /** Selecting a row by its id takes as long as scanning this many. */
  private static final int SCANNED_PER_ID = 64;

  private final Snapshot table;
  private final RowFilter filter;
  private final List<FragmentSlices> slices;
  private long idsUntilScan;
  private @Nullable Roaring64NavigableMap all;

  /** The slices must hold all of their fragments' rows that pass the filter. */
  public PassingRows(Snapshot table, RowFilter filter, List<FragmentSlices> slices) {
    this.table = table;
    this.filter = filter;
    this.slices = slices;
    this.idsUntilScan =
        filter.readsLists(table) || !table.canListFragments()
            ? 0
            : slices.stream().mapToLong(FragmentSlices::estimatedLiveRows).sum() / SCANNED_PER_ID;
  }

  /** Returns a test that is right for these ids. */
  public LongPredicate among(long[] ids) {
    ScanSpec spec = ScanSpec.ofIds(filter, Columns.ROW_ID);
    idsUntilScan -= ids.length;
    if (idsUntilScan >= 0 && !slices.isEmpty()) {
      return byId(spec, Arrays.stream(ids).sorted().distinct().toArray())::contains;
    }
    if (all == null) {
      Roaring64NavigableMap found = new Roaring64NavigableMap();
      SliceReader.forEachBatch(table, spec, slices, batch -> found.add(idsOf(batch)));
      all = found;
    }
    return all::contains;
  }

  private Roaring64NavigableMap byId(ScanSpec spec, long[] ids) {
    List<FragmentInfo> fragments = slices.stream().map(FragmentSlices::fragment).toList();
    ScanSpec sized =
        spec.withBatchRows(
            RowSizes.batchRows(table, fragments, filter.columns(), spec.batchRows()));
    Roaring64NavigableMap found = new Roaring64NavigableMap();
    SliceAccess.byId(table, sized, ids)
        .map(scan -> scan.fragmentIds(fragments.stream().map(FragmentInfo::id).toList()).build())
        .forEach(
            options -> {
              try (NativeScan scan = new NativeScan(table, options)) {
                while (scan.next()) {
                  found.add(idsOf(scan.batch()));
                }
              }
            });
    return found;
  }

  private static long[] idsOf(VectorSchemaRoot batch) {
    return Longs.of(batch.getVector(Columns.ROW_ID));
  }
}
