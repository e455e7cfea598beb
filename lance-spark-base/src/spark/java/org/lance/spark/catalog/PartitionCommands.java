package org.lance.spark.catalog;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.connector.catalog.SupportsAtomicPartitionManagement;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.CachedResults;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.convert.PartitionSpecs;
import org.lance.spark.convert.SparkValues;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.partition.PartitionKey;
import org.lance.spark.core.partition.PartitionPlanner;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.write.WriteSpec;
import org.lance.spark.core.store.zone.SnapshotZones;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.write.WrittenPartitions;

/**
 * SHOW PARTITIONS, DROP PARTITION and TRUNCATE PARTITION. A partition is nothing but the rows with
 * its key, so dropping and truncating it are the same, and an empty one does not exist.
 */
interface PartitionCommands extends SupportsAtomicPartitionManagement {
  TableMetadata metadata();

  Snapshot openLatest();

  @Override
  default StructType partitionSchema() {
    StructType columns = CharVarcharUtils.replaceCharVarcharWithStringInSchema(schema());
    return PartitionSpecs.keySchema(spec(), columns);
  }

  @Override
  default InternalRow[] listPartitionIdentifiers(String[] names, InternalRow values) {
    StructType schema = partitionSchema();
    List<Integer> positions = Arrays.stream(names).map(schema::fieldIndex).toList();
    PartitionKey wanted =
        SparkValues.toKey(values, positions.stream().map(keyTypes()::get).toList());
    return keys().stream()
        .filter(key -> positions.stream().map(key.values()::get).toList().equals(wanted.values()))
        .map(key -> SparkValues.toRow(key, keyTypes()))
        .toArray(InternalRow[]::new);
  }

  @Override
  default boolean dropPartitions(InternalRow[] partitions) {
    Set<PartitionKey> keys =
        Arrays.stream(partitions).map(row -> SparkValues.toKey(row, keyTypes())).collect(toSet());
    try (Snapshot base = openLatest()) {
      WriteSpec.requireWritable(base.location(), base.definition());
      new WrittenPartitions(spec())
          .replaceWith(base.ref(), new WrittenFragments(List.of(), keys), SparkJobs.active())
          .send();
      CachedResults.refresh(base.location());
    }
    return true;
  }

  @Override
  default boolean purgePartitions(InternalRow[] partitions) {
    return dropPartitions(partitions);
  }

  @Override
  default boolean purgePartition(InternalRow partition) {
    return dropPartition(partition);
  }

  @Override
  default boolean truncatePartitions(InternalRow[] partitions) {
    return dropPartitions(partitions);
  }

  @Override
  default boolean truncatePartition(InternalRow partition) {
    return dropPartition(partition);
  }

  @Override
  default Map<String, String> loadPartitionMetadata(InternalRow partition) {
    return Map.of();
  }

  @Override
  default void createPartitions(InternalRow[] partitions, Map<String, String>[] properties) {
    throw onlyRows();
  }

  @Override
  default void replacePartitionMetadata(InternalRow partition, Map<String, String> properties) {
    throw onlyRows();
  }

  /** The zones give most fragments' keys. A job reads those of the others. */
  private Set<PartitionKey> keys() {
    try (Snapshot table = openLatest()) {
      PartitionPlanner planner = new PartitionPlanner(spec(), new SnapshotZones(table));
      Set<PartitionKey> keys = new HashSet<>();
      List<FragmentInfo> unknown = new ArrayList<>();
      table.fragments().stream()
          .filter(fragment -> fragment.liveRows() > 0)
          .forEach(
              fragment ->
                  planner.keyOf(fragment).ifPresentOrElse(keys::add, () -> unknown.add(fragment)));
      if (!unknown.isEmpty()) {
        Dataset<Row> rows = SparkJobs.active().read(table.ref(), unknown);
        Dataset<Row> distinct = rows.select(PartitionSpecs.keyColumns(spec(), rows)).distinct();
        for (InternalRow key : distinct.queryExecution().executedPlan().executeCollect()) {
          keys.add(SparkValues.toKey(key, keyTypes()));
        }
      }
      return keys;
    }
  }

  private PartitionSpec spec() {
    return metadata().partitionSpec();
  }

  private List<DataType> keyTypes() {
    return PartitionSpecs.keyTypes(spec(), metadata().schema());
  }

  private static UnsupportedOperationException onlyRows() {
    return new UnsupportedOperationException(
        "A partition of a Lance table is just the rows with its key. INSERT rows to make one.");
  }
}
