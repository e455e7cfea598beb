package org.lance.spark.core.store.scan;

import java.util.Arrays;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.lance.ipc.ScanOptions;
import org.lance.spark.core.slice.CountPlan;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.schema.FilterText;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.RowRange;

/**
 * A way to make Lance return the live rows that are inside a fragment's slices and pass a filter.
 * Lance may also evaluate the filter on rows between the slices, which the zones have shown cannot
 * pass. lance-core has no API for reading row ranges, and each of these workarounds is wrong or
 * slow on some kind of table.
 */
enum SliceAccess {
  /**
   * Adds the slices' row address ranges to the filter. That saves no I/O by itself, but Lance's own
   * zonemap, where it may be used, skips the zones that the filter rules out.
   */
  ADDRESS_RANGES {
    @Override
    Stream<ScanOptions.Builder> scans(Snapshot snapshot, ScanSpec spec, FragmentSlices slices) {
      List<RowRange> ranges = slices.rows().ranges();
      // Too many ranges are replaced by one that spans them. That is safe because a task gets
      // consecutive slices of the fragment, and the rows between them were pruned by the filter, or
      // by the keys of a join above the scan.
      List<RowRange> bounds =
          ranges.size() <= CountPlan.MAX_SLICES
              ? ranges
              : List.of(new RowRange(ranges.get(0).start(), ranges.get(ranges.size() - 1).end()));
      RowFilter inBounds =
          new RowFilter(FilterText.addressRanges(slices.fragment().id(), bounds), true);
      return Stream.of(spec.withFilter(inBounds.and(spec.filter())).options(snapshot.schema()));
    }
  },

  /**
   * Scans each slice with an offset and a limit. Lance counts both in live rows and applies them
   * after filtering, so the scan must have no filter.
   */
  LIVE_OFFSETS {
    @Override
    Stream<ScanOptions.Builder> scans(Snapshot snapshot, ScanSpec spec, FragmentSlices slices) {
      LongUnaryOperator liveBefore = LiveRows.counter(snapshot, slices.fragment());
      return slices.rows().ranges().stream()
          .map(
              range ->
                  new RowRange(
                      liveBefore.applyAsLong(range.start()), liveBefore.applyAsLong(range.end())))
          // To Lance, a limit of 0 can mean no limit.
          .filter(live -> live.length() > 0)
          .map(live -> spec.options(snapshot.schema()).offset(live.start()).limit(live.length()));
    }
  },

  /**
   * Lists the id of every row in the filter. That reads no other row on any kind of table, but
   * costs microseconds for each row.
   */
  ROW_IDS {
    @Override
    Stream<ScanOptions.Builder> scans(Snapshot snapshot, ScanSpec spec, FragmentSlices slices) {
      return byId(
          snapshot, spec, LiveRows.of(snapshot, slices.fragment()).idsWithin(slices.rows()));
    }
  };

  /** Listing this many row ids in filters takes a few tenths of a second. */
  private static final long CHEAP_IDS = 1 << 17;

  static final int IDS_PER_SCAN = 1 << 15;
  private static final int LANCE_BATCH_ROWS = 8192;

  abstract Stream<ScanOptions.Builder> scans(
      Snapshot snapshot, ScanSpec spec, FragmentSlices slices);

  /**
   * Returns the scans of the rows that have the given ids and pass the filter. Such a scan ignores
   * its batch size, so for smaller batches than Lance's own there is a scan for each.
   */
  static Stream<ScanOptions.Builder> byId(Snapshot snapshot, ScanSpec spec, long[] ids) {
    int step = spec.batchRows() < LANCE_BATCH_ROWS ? spec.batchRows() : IDS_PER_SCAN;
    return IntStream.iterate(0, from -> from < ids.length, from -> from + step)
        .mapToObj(from -> Arrays.stream(ids, from, Math.min(ids.length, from + step)))
        .map(
            piece ->
                spec.withFilter(RowFilter.ofIds(piece).and(spec.filter()))
                    .options(snapshot.schema())
                    // Without row ids, Lance cannot plan this scan with a filter on a struct.
                    .withRowId(true));
  }

  /**
   * Whether {@link #LIVE_OFFSETS} can be used. With stable row ids, a scan with an offset reads the
   * whole fragment.
   */
  static boolean offsetsWork(Snapshot snapshot, RowFilter filter) {
    return filter.isNone() && !snapshot.hasStableRowIds();
  }

  static SliceAccess choose(Snapshot snapshot, RowFilter filter, FragmentSlices slices) {
    if (offsetsWork(snapshot, filter)) {
      return LIVE_OFFSETS;
    }
    // Selecting a row by id takes as long as scanning about 64 rows. For up to CHEAP_IDS rows and
    // an eighth of the fragment, the extra time is worth the I/O that it saves.
    long stored = slices.fragment().physicalRows();
    boolean few =
        slices.rows().rowCount() <= Math.max(stored / 64, Math.min(stored / 8, CHEAP_IDS));
    return few && !filter.useIndexes() ? ROW_IDS : ADDRESS_RANGES;
  }
}
