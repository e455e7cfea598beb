package org.lance.spark.read;

import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.package$;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.config.ReadOptions;
import org.lance.spark.config.Settings;
import org.lance.spark.convert.ArrowColumns;
import org.lance.spark.convert.PartitionColumns;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.core.partition.Partitioning;
import org.lance.spark.core.partition.ReportingRules;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SlicePlan;
import org.lance.spark.core.slice.SlicePlanner;
import org.lance.spark.core.store.Columns;
import org.lance.spark.core.store.PlannedScan;
import org.lance.spark.core.store.RowFilter;
import org.lance.spark.core.store.RowWidth;
import org.lance.spark.core.store.ScanSpec;
import org.lance.spark.core.store.Snapshot;
import org.lance.spark.core.store.SnapshotZones;
import org.lance.spark.core.zone.TableZones;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns what was pushed down into a plan, with the core's planners. */
final class ScanPlanner {
  private static final Logger LOG = LoggerFactory.getLogger(ScanPlanner.class);

  private final ReadTarget table;
  private final Snapshot snapshot;
  private final ReadOptions options;
  private final TableZones zones;

  ScanPlanner(ReadTarget table, Snapshot snapshot, ReadOptions options) {
    this.table = table;
    this.snapshot = snapshot;
    this.options = options;
    this.zones = new SnapshotZones(snapshot);
  }

  ScanPlan plan(StructType schema, Condition condition) {
    List<String> columns = List.of(schema.fieldNames());
    columns.forEach(column -> ArrowColumns.requireReadable(unchanged(column), column));
    condition.leaves().map(leaf -> leaf.column().root()).distinct().forEach(this::unchanged);
    SlicePlan slices =
        Settings.SLICES.get()
            ? SlicePlanner.plan(condition, zones)
            : SlicePlan.everything(zones.fragments(), Settings.SLICES.key() + " is false");
    RowFilter filter = RowFilter.of(condition, snapshot, options.usesScalarIndexes());
    long width = RowWidth.of(snapshot, columns);
    return new ScanPlan(
        new PlannedScan(snapshot.id(), filter, slices),
        schema,
        new ScanSpec(columns, filter, options.batchRows().orElse(RowWidth.batchRows(width))),
        partitioning(columns, slices),
        width);
  }

  /** The query was analysed against the schema of the table as it was loaded, maybe long ago. */
  private Field unchanged(String column) {
    Field analysed = table.schema().findField(column);
    if (Columns.find(snapshot.schema(), ColumnPath.of(column))
        .filter(stored -> Columns.sameType(stored, analysed))
        .isEmpty()) {
      throw new IllegalStateException(
          "In version "
              + snapshot.id().version()
              + " of "
              + table.name()
              + ", the column "
              + column
              + " is missing or has another type than when the table was loaded. Load the table"
              + " again.");
    }
    return analysed;
  }

  private Partitioning partitioning(List<String> columns, SlicePlan slices) {
    List<String> declared =
        PartitionColumns.resolveStored(
            snapshot.definition().properties(), SparkSchemas.of(snapshot.schema()), table.name());
    Partitioning partitioning =
        new ReportingRules(
                Settings.PARTITION_REPORTING.get(),
                Settings.MAX_PARTITIONS.get(),
                package$.MODULE$.SPARK_VERSION())
            .decide(
                declared,
                columns,
                slices.slices().stream().map(FragmentSlices::fragment).toList(),
                zones);
    if (partitioning instanceof Partitioning.Declined declined && declined.tableAtFault()) {
      LOG.warn(
          "Joins on the partition columns of {} will shuffle, because {}.",
          table.name(),
          declined.reason());
    }
    return partitioning;
  }
}
