package org.lance.spark.read;

import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.lance.spark.convert.SortColumns;
import org.lance.spark.convert.read.Projection;
import org.lance.spark.core.slice.BestZones;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.zone.SnapshotZones;

/**
 * Reads the top N rows of a split in two passes: it scans only the sort keys to find the rows, and
 * then reads just those rows. The first pass begins with the {@link BestZones}.
 */
final class TopRows {
  private final Snapshot snapshot;
  private final Pushdown.TopN top;
  private final int limit;
  private final Projection keysAndId;
  private final int idColumn;
  private final Comparator<InternalRow> order;
  private final UnsafeProjection copier;
  private final PriorityQueue<InternalRow> worstFirst;

  TopRows(Pushdown.TopN top, StructType columns, Snapshot snapshot) {
    StructType keys =
        new StructType(top.columns().stream().map(columns::apply).toArray(StructField[]::new));
    StructType schema = keys.add(Columns.ROW_ID, DataTypes.LongType);
    this.snapshot = snapshot;
    this.top = top;
    this.limit = top.limit();
    this.keysAndId = Projection.of(schema, snapshot);
    this.idColumn = keys.length();
    this.order = SortColumns.comparator(top.order(), keys);
    this.copier = UnsafeProjection.create(schema);
    this.worstFirst = new PriorityQueue<>(Collections.reverseOrder(order));
  }

  SliceReader read(ScanSpec spec, List<FragmentSlices> slices) {
    if (top.usesZones()) {
      BestZones best = new BestZones(top.order(), slices, new SnapshotZones(snapshot));
      for (Iterator<BestZones.Round> rounds = best.rounds();
          rounds.hasNext() && worstFirst.size() < limit; ) {
        BestZones.Round round = rounds.next();
        worstFirst.clear();
        search(
            spec.filter().and(RowFilter.of(round.bound(), snapshot, top.usesIndexes())),
            round.slices());
      }
      search(spec.filter(), best.unmapped());
    } else {
      search(spec.filter(), slices);
    }
    long[] ids = worstFirst.stream().mapToLong(row -> row.getLong(idColumn)).sorted().toArray();
    return SliceReader.ofIds(snapshot, spec, ids, slices);
  }

  private void search(RowFilter filter, List<FragmentSlices> slices) {
    int batchRows = RowWidth.batchRows(RowWidth.of(snapshot, keysAndId.storedColumns()));
    SliceReader.forEachBatch(
        snapshot,
        new ScanSpec(keysAndId.paths(), filter, batchRows),
        slices,
        arrow -> {
          try (ColumnarBatch batch = keysAndId.view(snapshot, arrow)) {
            offer(batch);
          }
        });
  }

  private void offer(ColumnarBatch batch) {
    int last = batch.numRows() - 1;
    // Reads the batch backwards if its last row sorts before its first. Tables are often in time
    // order and queried for their latest rows; read forwards, every row would enter the heap.
    boolean backwards =
        last > 0 && order.compare(copier.apply(batch.getRow(last)), batch.getRow(0)) < 0;
    for (int i = 0; i <= last; i++) {
      InternalRow row = batch.getRow(backwards ? last - i : i);
      if (worstFirst.size() < limit || order.compare(row, worstFirst.element()) < 0) {
        worstFirst.add(copier.apply(row).copy());
        if (worstFirst.size() > limit) {
          worstFirst.remove();
        }
      }
    }
  }
}
