package org.lance.spark.core.store;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.lance.ipc.ScanOptions;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.zone.RowRange;

/**
 * A way to make Lance return exactly the live rows inside a fragment's slices that pass a filter.
 * lance-core has no call for that, and each substitute is wrong or slow on some kind of table.
 */
enum SliceAccess {
  /**
   * The slices' bounds go into the filter. That saves no reading by itself, but Lance's own
   * zonemap, where it may be used, skips the zones that the filter rules out.
   */
  ADDRESS_RANGES {
    private static final int RANGES_PER_SCAN = 64;

    @Override
    Stream<ScanOptions.Builder> scans(Snapshot snapshot, ScanSpec spec, FragmentSlices slices) {
      List<RowRange> ranges = slices.rows().ranges();
      // Many ranges are bounded as one. A planner hands one task a run of the fragment's slices,
      // and
      // no row between the slices of a run passes the filter.
      List<RowRange> bounds =
          ranges.size() <= RANGES_PER_SCAN
              ? ranges
              : List.of(new RowRange(ranges.get(0).start(), ranges.get(ranges.size() - 1).end()));
      return Stream.of(
          spec.withFilter(
                  spec.filter().and(FilterText.addressRanges(slices.fragment().id(), bounds)))
              .options());
    }
  },

  /**
   * An offset and a limit. They count live rows and apply after a filter, so there must be none.
   */
  LIVE_OFFSETS {
    @Override
    Stream<ScanOptions.Builder> scans(Snapshot snapshot, ScanSpec spec, FragmentSlices slices) {
      LongUnaryOperator liveBefore =
          slices.fragment().deletedRows() == 0
              ? offset -> offset
              : LiveRows.of(snapshot, slices.fragment())::countBefore;
      return slices.rows().ranges().stream()
          .map(
              range ->
                  new RowRange(
                      liveBefore.applyAsLong(range.start()), liveBefore.applyAsLong(range.end())))
          // To Lance, a limit of 0 can mean no limit.
          .filter(live -> live.length() > 0)
          .map(live -> spec.options().offset(live.start()).limit(live.length()));
    }
  },

  /** Every row is named by its id. That reads no other row on any table, at microseconds a row. */
  ROW_IDS {
    private static final int IDS_PER_SCAN = 1 << 15;

    @Override
    Stream<ScanOptions.Builder> scans(Snapshot snapshot, ScanSpec spec, FragmentSlices slices) {
      LiveRows live = LiveRows.of(snapshot, slices.fragment());
      return slices.rows().cut(IDS_PER_SCAN).stream()
          .map(piece -> live.idsWithin(piece).mapToObj(Long::toString).collect(joining(",")))
          .filter(ids -> !ids.isEmpty())
          .map(
              ids ->
                  spec.withFilter(spec.filter().and(Columns.ROW_ID + " IN (" + ids + ")"))
                      .options());
    }
  };

  /**
   * Past this share of a fragment, naming the rows costs more than reading the filter's columns.
   */
  private static final double MAX_SHARE_BY_ID = 0.125;

  abstract Stream<ScanOptions.Builder> scans(
      Snapshot snapshot, ScanSpec spec, FragmentSlices slices);

  static SliceAccess choose(Snapshot snapshot, RowFilter filter, FragmentSlices slices) {
    // With stable row ids, an offset reads the whole fragment.
    if (filter.isNone() && !snapshot.hasStableRowIds()) {
      return LIVE_OFFSETS;
    }
    boolean few = slices.rows().rowCount() <= MAX_SHARE_BY_ID * slices.fragment().physicalRows();
    return few && !filter.useIndexes() ? ROW_IDS : ADDRESS_RANGES;
  }
}
