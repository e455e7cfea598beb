package org.lance.spark.core.store.scan;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.page.PageSeams;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.RowAddress;

/**
 * Divides a fetch by row id into parts of a bounded size, none of which crosses a {@linkplain
 * PageSeams seam}.
 */
public final class FetchPlan {
  private FetchPlan() {}

  /** Returns the distinct ids in parts, each of about {@code maxBytes} at most, or of one row. */
  public static List<long[]> parts(
      Snapshot snapshot, long[] rowIds, List<ColumnPath> columns, long maxBytes) {
    if (rowIds.length <= 1 || !RowSizes.canVary(snapshot, columns)) {
      return List.of(rowIds);
    }
    long[] addressOfRow = snapshot.hasStableRowIds() ? addressesOf(snapshot, rowIds) : rowIds;
    long[] addresses = Arrays.stream(addressOfRow).sorted().toArray();
    long[] ids = new long[rowIds.length];
    for (int row = 0; row < ids.length; row++) {
      ids[countBefore(addresses, addressOfRow[row])] = rowIds[row];
    }

    List<Integer> fragments =
        Arrays.stream(addresses).mapToInt(RowAddress::fragmentOf).distinct().boxed().toList();
    Map<Integer, RowSizes> sizes = RowSizes.of(snapshot, fragments, columns);
    List<RowSizes.Stretch> stretches = new ArrayList<>();
    for (int fragment : fragments) {
      stretches.addAll(
          requireNonNull(sizes.get(fragment))
              .stretches(offset -> countBefore(addresses, RowAddress.firstOf(fragment) + offset)));
    }
    return parts(ids, stretches, maxBytes);
  }

  /** Divides the ids of the rows that are wanted from some stretches, both in the same order. */
  static List<long[]> parts(long[] ids, List<RowSizes.Stretch> stretches, long maxBytes) {
    List<long[]> parts = new ArrayList<>();
    int from = 0;
    int to = 0;
    long bytes = 0;
    for (RowSizes.Stretch stretch : stretches) {
      for (int row = 0; row < stretch.wanted(); row++, to++) {
        bytes += stretch.rowBytes();
        if ((bytes > maxBytes || (row == 0 && stretch.afterSeam())) && to > from) {
          parts.add(Arrays.copyOfRange(ids, from, to));
          from = to;
          bytes = stretch.rowBytes();
        }
      }
    }
    parts.add(Arrays.copyOfRange(ids, from, ids.length));
    return parts;
  }

  private static long[] addressesOf(Snapshot snapshot, long[] rowIds) {
    try (FetchedRows rows =
        new FetchedRows(snapshot, rowIds, List.of(ColumnPath.of(Columns.ROW_ADDRESS)))) {
      return Longs.of(rows.batch().getVector(Columns.ROW_ADDRESS));
    }
  }

  private static int countBefore(long[] sorted, long value) {
    int found = Arrays.binarySearch(sorted, value);
    return found >= 0 ? found : -found - 1;
  }
}
