package org.lance.spark.write;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.convert.read.Projection;
import org.lance.spark.core.partition.PartitionKey;
import org.lance.spark.core.partition.PartitionPlanner;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.partition.TableLayout;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.commit.RowDeletions;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.write.ReplacedRows;
import org.lance.spark.core.store.zone.SnapshotZones;
import org.lance.spark.core.zone.FragmentInfo;

/** The rows of every partition that an overwrite has written to. */
public record WrittenPartitions(PartitionSpec spec) implements ReplacedRows, Serializable {
  @Override
  public RowDeletions find(
      Snapshot table, List<FragmentInfo> fragments, WrittenFragments written, TaskRunner runner) {
    RowDeletions rows = new RowDeletions();
    PartitionPlanner planner = new PartitionPlanner(spec, new SnapshotZones(table));
    Set<PartitionKey> keys = written.keys();
    List<FragmentSlices> mixed = new ArrayList<>();
    for (FragmentInfo fragment : fragments) {
      Optional<PartitionKey> key = planner.keyOf(fragment);
      if (key.isEmpty()) {
        mixed.add(FragmentSlices.whole(fragment));
      } else if (keys.contains(key.get())) {
        rows.add(fragment);
      }
    }
    if (!mixed.isEmpty() && !keys.isEmpty()) {
      rows.addAll(
          ReplacedRows.search(
              table, mixed, runner, (opened, some) -> withKeys(keys, opened, some)));
    }
    return rows;
  }

  private RowDeletions withKeys(
      Set<PartitionKey> keys, Snapshot table, List<FragmentSlices> slices) {
    StructType stored = SparkSchemas.of(table.schema());
    StructType sources =
        new StructType(
            spec.sourceColumns().stream().map(stored::apply).toArray(StructField[]::new));
    Projection projection =
        Projection.of(sources.add(Columns.ROW_ADDRESS, DataTypes.LongType), table);
    RunTracker runs = new RunTracker(sources, new TableLayout(spec, List.of()));
    RowDeletions rows = new RowDeletions();
    int batchRows = RowWidth.batchRows(RowWidth.of(table, projection.storedColumns()));
    try (SliceReader scan =
        new SliceReader(
            table, new ScanSpec(projection.paths(), RowFilter.NONE, batchRows), slices)) {
      boolean isReplaced = false;
      while (scan.next()) {
        try (ColumnarBatch batch = projection.view(table, scan.batch())) {
          for (int i = 0; i < batch.numRows(); i++) {
            InternalRow row = batch.getRow(i);
            if (!runs.continuesRun(row)) {
              runs.startRun(row);
              isReplaced = keys.contains(runs.keyOfRun());
            }
            if (isReplaced) {
              rows.add(row.getLong(sources.length()));
            }
          }
        }
      }
    }
    return rows;
  }
}
