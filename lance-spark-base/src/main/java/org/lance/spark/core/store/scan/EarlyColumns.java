package org.lance.spark.core.store.scan;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.apache.arrow.vector.types.pojo.ArrowType.ArrowTypeID;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.FilterText;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowAddress;

/**
 * Decides whether a filtered scan reads its strings and decimals together with the filter's
 * columns. Lance would fetch them afterwards, for the rows that pass. If rows are narrow and many
 * pass, that saves no page and takes up to half as long again.
 */
final class EarlyColumns {
  private static final Set<ArrowTypeID> READ_LATE =
      Set.of(ArrowTypeID.Utf8, ArrowTypeID.LargeUtf8, ArrowTypeID.Binary, ArrowTypeID.Decimal);

  private static final int MAX_ROW_BYTES = 256;
  private static final int MAX_COLUMNS = 16;

  /** In a smaller fragment the sample would cost more than it can save. */
  private static final int MIN_ROWS = 100_000;

  private static final int SAMPLED = 32;
  private static final int MIN_PASSING = SAMPLED / 8;

  private EarlyColumns() {}

  /** Whether a fragment is worth {@linkplain #filterFor sampling}. */
  static boolean mayPay(FragmentInfo fragment, long rowBytes) {
    return fragment.physicalRows() >= MIN_ROWS && rowBytes <= MAX_ROW_BYTES;
  }

  /** Returns the scan's filter, or an equivalent one that makes Lance read the columns early. */
  static RowFilter filterFor(Snapshot table, ScanSpec spec, FragmentInfo sampled) {
    RowFilter filter = spec.filter();
    if (filter.isNone()
        || table.hasStableRowIds()
        || !table.hasReliableRowCounts()
        || filter.readsLists(table)
        || mayUseIndex(table, filter)) {
      return filter;
    }
    List<ColumnPath> late =
        spec.columns().stream()
            .filter(column -> !column.isNested() && !filter.columns().contains(column))
            .filter(
                column ->
                    Columns.find(table.schema(), column)
                        .filter(EarlyColumns::isReadLate)
                        .isPresent())
            .toList();
    return late.isEmpty()
            || late.size() > MAX_COLUMNS
            || passing(table, filter, sampled) < MIN_PASSING
        ? filter
        : new RowFilter(FilterText.alwaysTrueReferencing(late), true).and(filter);
  }

  /** A lookup by an index should read nothing else. */
  private static boolean mayUseIndex(Snapshot table, RowFilter filter) {
    return filter.useIndexes()
        && filter.columns().stream()
            .flatMap(column -> table.indexSegmentsOn(column).stream())
            .anyMatch(index -> !index.isZonemap());
  }

  private static boolean isReadLate(Field field) {
    return READ_LATE.contains(field.getType().getTypeID())
        && LanceNames.isQuotable(field.getName())
        && !Columns.isJson(field);
  }

  private static long passing(Snapshot table, RowFilter filter, FragmentInfo fragment) {
    long first = RowAddress.firstOf(fragment.id());
    long[] ids =
        new SplittableRandom(0).longs(SAMPLED, first, first + fragment.physicalRows()).toArray();
    PassingRows rows =
        new PassingRows(
            table,
            new RowFilter(filter.text(), false, filter.columns()),
            List.of(FragmentSlices.whole(fragment)));
    return Arrays.stream(ids).filter(rows.among(ids)).count();
  }
}
