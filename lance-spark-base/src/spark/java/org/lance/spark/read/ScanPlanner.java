package org.lance.spark.read;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.config.KeyLimit;
import org.lance.spark.config.ReadOptions;
import org.lance.spark.config.Settings;
import org.lance.spark.config.SparkVersion;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.convert.read.Projection;
import org.lance.spark.core.partition.KeyReporting;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.partition.Partitioning;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SlicePlan;
import org.lance.spark.core.slice.SlicePlanner;
import org.lance.spark.core.slice.SplitPlanner;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.SnapshotZones;
import org.lance.spark.core.zone.FragmentInfo;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns what was pushed down into a plan, with the core's planners. */
final class ScanPlanner {
  private static final Logger LOG = LoggerFactory.getLogger(ScanPlanner.class);

  private final TableMetadata table;
  private final Snapshot snapshot;
  private final ReadOptions options;
  private final SnapshotZones zones;
  private final KeyLimit keyLimit = KeyLimit.of(SparkVersion.RUNNING, SQLConf.get());

  ScanPlanner(TableMetadata table, Snapshot snapshot, ReadOptions options) {
    this.table = table;
    this.snapshot = snapshot;
    this.options = options;
    this.zones = new SnapshotZones(snapshot);
  }

  ScanPlan plan(StructType wanted, PushedFilter pushed, Lookups lookups, Pushdown pushdown) {
    Condition condition =
        options.pushesFilters() && options.usesScalarIndexes()
            ? lookups.narrow(pushed.condition(), snapshot)
            : pushed.condition();
    return plan(
        wanted,
        pushed,
        lookups,
        pushdown,
        condition,
        () ->
            slices(condition, pushdown)
                .inFragments(pushed.fragmentIds(table.definition().schema())));
  }

  /** Plans a read of the given slices, as for a batch of a stream. */
  ScanPlan plan(StructType wanted, List<FragmentSlices> slices) {
    return plan(
        wanted,
        PushedFilter.none(List.of()),
        Lookups.NONE,
        Pushdown.ALL,
        Condition.TRUE,
        () -> SlicePlan.unpruned(zones.fragments(), "").narrowedTo(slices));
  }

  private ScanPlan plan(
      StructType wanted,
      PushedFilter pushed,
      Lookups lookups,
      Pushdown pushdown,
      Condition condition,
      Supplier<SlicePlan> rows) {
    StructType read = pushdown instanceof Pushdown.Count ? new StructType() : wanted;
    MatchColumns matches = MatchColumns.of(snapshot, lookups.matches(), read, pushed.remaining());
    StructType schema = matches.without(read);
    List<String> filtered =
        condition.leaves().map(leaf -> leaf.column().root()).distinct().toList();
    List<String> columns = List.of(schema.fieldNames());
    Stream.concat(columns.stream(), filtered.stream()).forEach(this::requireUnchanged);
    Projection projection = Projection.of(schema, snapshot);
    SlicePlan slices = rows.get();
    RowFilter filter = RowFilter.of(condition, snapshot, options.usesScalarIndexes());
    long width = RowWidth.of(snapshot, projection.storedColumns());
    ScanSpec spec =
        new ScanSpec(
            projection.paths(), filter, options.batchRows().orElse(RowWidth.batchRows(width)));
    Set<ColumnPath> mapped = zones.mappedColumns();
    return new ScanPlan(
        new PlannedScan(snapshot.ref(), filter, slices),
        new ReaderFactory(
            snapshot.ref(),
            projection,
            matches,
            matches.queries().isEmpty() ? spec : spec.withRowIds(),
            pushdown),
        partitioning(columns, slices),
        SQLConf.get().v2BucketingEnabled(),
        keyLimit,
        splitPlanner(
            splitWidth(filtered, pushdown),
            // Every piece of a fragment would search all of it.
            matches.required().isEmpty()
                ? SliceReader.splitCost(snapshot, filter)
                : SplitPlanner.SplitCost.NEVER),
        width,
        Settings.SLICES.get() && pushdown.equals(Pushdown.ALL)
            ? columns.stream().filter(column -> mapped.contains(ColumnPath.of(column))).toList()
            : List.of(),
        options.usesScalarIndexes());
  }

  private SlicePlan slices(Condition condition, Pushdown pushdown) {
    if (pushdown instanceof Pushdown.OffsetLimit window && !pushdown.equals(Pushdown.ALL)) {
      return window
          .rows()
          .plan(
              zones.fragments(),
              (fragment, row) -> SliceReader.offsetOfLiveRow(snapshot, fragment, row));
    }
    return Settings.SLICES.get()
        ? SlicePlanner.plan(condition, zones)
        : SlicePlan.unpruned(zones.fragments(), Settings.SLICES.key() + " is false");
  }

  private static SplitPlanner splitPlanner(long rowBytes, SplitPlanner.SplitCost cost) {
    return new SplitPlanner(
        rowBytes,
        SparkSession.active().sparkContext().defaultParallelism(),
        Math.max(1, SQLConf.get().filesMaxPartitionBytes()),
        cost);
  }

  /**
   * Returns the bytes that a row counts for when the scan is split. As for Spark's file sources,
   * that is its size in all columns, or rand() and sample() would pick other rows for each
   * projection. No such function can come between a scan and a pushed count or top-N.
   */
  private long splitWidth(List<String> filtered, Pushdown pushdown) {
    if (pushdown instanceof Pushdown.Count) {
      return RowWidth.of(snapshot, filtered);
    }
    if (pushdown instanceof Pushdown.TopN top) {
      return RowWidth.of(
          snapshot, Stream.concat(filtered.stream(), top.columns().stream()).toList());
    }
    long bytes = zones.fragments().stream().mapToLong(FragmentInfo::bytes).sum();
    long rows = zones.fragments().stream().mapToLong(FragmentInfo::physicalRows).sum();
    return Math.max(table.schema().defaultSize(), bytes / Math.max(1, rows));
  }

  /**
   * Throws if a column has been dropped or has changed type. Spark analysed the query against the
   * schema that the table had when it was loaded, which may be long ago.
   */
  private void requireUnchanged(String column) {
    Optional<Field> analysed = Columns.find(table.definition().schema(), ColumnPath.of(column));
    if (analysed.isPresent()
        && Columns.find(snapshot.schema(), ColumnPath.of(column))
            .filter(stored -> Columns.sameType(stored, analysed.get()))
            .isEmpty()) {
      throw new IllegalStateException(
          "In version "
              + snapshot.version()
              + " of "
              + table.name()
              + ", the column "
              + column
              + " is missing or has another type than when the table was loaded. Load the table"
              + " again.");
    }
  }

  private Partitioning partitioning(List<String> columns, SlicePlan slices) {
    PartitionSpec spec = table.at(snapshot).partitionSpec();
    if (!spec.isPartitioned()) {
      return new Partitioning.Undeclared();
    }
    if (!Settings.PARTITION_REPORTING.get()) {
      return new Partitioning.Declined(Settings.PARTITION_REPORTING.key() + " is false", false);
    }
    if (options.needsStableSplits()) {
      return new Partitioning.Declined(
          "the query depends on how rows are split among tasks", false);
    }
    if (keyLimit.fields() == 0) {
      return new Partitioning.Declined(keyLimit.reason(), false);
    }
    Partitioning partitioning =
        KeyReporting.decide(
            spec,
            columns,
            keyLimit.fields(),
            slices.slices().stream().map(FragmentSlices::fragment).toList(),
            zones);
    int maxKeys = Settings.MAX_PARTITIONS.get();
    if (partitioning instanceof Partitioning.Keyed keyed && keyed.keyCount() > maxKeys) {
      return new Partitioning.Declined(
          keyed.keyCount()
              + " keys are more than "
              + Settings.MAX_PARTITIONS.key()
              + ", "
              + maxKeys,
          false);
    }
    if (partitioning instanceof Partitioning.Declined declined && declined.tableAtFault()) {
      LOG.warn(
          "Joins on the partition columns of {} will shuffle, because {}.",
          table.name(),
          declined.reason());
    }
    return partitioning;
  }
}
