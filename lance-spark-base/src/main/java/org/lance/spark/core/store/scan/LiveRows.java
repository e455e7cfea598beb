package org.lance.spark.core.store.scan;

import java.util.Arrays;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.arrow.vector.FieldVector;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowRanges;

/** The physical offsets and the ids of a fragment's live rows. Finding them reads no column. */
public final class LiveRows {
  private final int[] offsets;
  private final long[] ids;

  private LiveRows(int[] offsets, long[] ids) {
    this.offsets = offsets;
    this.ids = ids;
  }

  public static LiveRows of(Snapshot snapshot, FragmentInfo fragment) {
    return matching(snapshot, FragmentSlices.whole(fragment), RowFilter.NONE);
  }

  /** Finds the rows of some slices that pass a filter, which reads the filter's columns. */
  static LiveRows matching(Snapshot snapshot, FragmentSlices slices, RowFilter filter) {
    IntStream.Builder offsets = IntStream.builder();
    LongStream.Builder ids = LongStream.builder();
    SliceReader.forEachBatch(
        snapshot,
        ScanSpec.ofIds(filter, Columns.ROW_ID, Columns.ROW_ADDRESS),
        List.of(slices),
        batch -> {
          FieldVector addresses = batch.getVector(Columns.ROW_ADDRESS);
          FieldVector rowIds = batch.getVector(Columns.ROW_ID);
          for (int row = 0; row < batch.getRowCount(); row++) {
            offsets.add((int) Longs.at(addresses, row));
            ids.add(Longs.at(rowIds, row));
          }
        });
    return new LiveRows(offsets.build().toArray(), ids.build().toArray());
  }

  /** Returns a function that counts the fragment's live rows before an offset. */
  static LongUnaryOperator counter(Snapshot snapshot, FragmentInfo fragment) {
    return fragment.deletedRows() == 0 ? offset -> offset : of(snapshot, fragment)::countBefore;
  }

  int count() {
    return offsets.length;
  }

  long idOf(int liveRow) {
    return ids[liveRow];
  }

  long offsetOf(long liveRow) {
    return offsets[Math.toIntExact(liveRow)];
  }

  public int countBefore(long offset) {
    int found = Arrays.binarySearch(offsets, Math.toIntExact(offset));
    return found >= 0 ? found : -found - 1;
  }

  public long[] idsWithin(RowRanges rows) {
    return rows.ranges().stream()
        .flatMapToLong(
            range -> Arrays.stream(ids, countBefore(range.start()), countBefore(range.end())))
        .toArray();
  }
}
