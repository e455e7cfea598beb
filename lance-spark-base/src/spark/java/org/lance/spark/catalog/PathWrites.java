package org.lance.spark.catalog;

import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.config.HadoopStorage;
import org.lance.spark.config.StorageOptions;
import org.lance.spark.config.TablePaths;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.ColumnProperties;
import org.lance.spark.convert.KeyFunctions;
import org.lance.spark.convert.PropertyNames;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.convert.TableProperties;
import org.lance.spark.core.store.commit.NewerFeatures;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.shim.DataFrameShim;
import org.lance.spark.write.ExternalMark;
import org.lance.spark.write.LanceWriteBuilder;
import org.lance.spark.write.WriteTarget;

/**
 * {@code df.write.format("lance").save(path)}, with no catalog.
 *
 * <p>Spark does not tell a V2 source without a catalog the save mode, and refuses two of the four
 * modes. So the data source shows Spark a read-only table, which makes Spark fall back to the V1
 * interface, where the mode is known. {@link #save} then starts the write again as a V2 write.
 */
public final class PathWrites {
  private PathWrites() {}

  public static TableLocation locationOf(CaseInsensitiveStringMap options) {
    String path = options.get("path");
    if (path == null) {
      throw new IllegalArgumentException(
          "The lance format needs exactly one path, as in load(path) or save(path).");
    }
    TableLocation table =
        HadoopStorage.fill(TablePaths.resolve(path, StorageOptions.ofStatement(options)));
    return StorageOptions.onBranch(table, options);
  }

  public static void save(Dataset<Row> rows, SaveMode mode, Map<String, String> options) {
    TableLocation location = locationOf(new CaseInsensitiveStringMap(options));
    if ((mode == SaveMode.ErrorIfExists || mode == SaveMode.Ignore) && Snapshot.exists(location)) {
      if (mode == SaveMode.Ignore) {
        return;
      }
      throw Scala.raise(
          new AnalysisException(
              "PATH_ALREADY_EXISTS", Scala.map(Map.of("outputPath", location.toString()))));
    }
    Table target =
        targetOf(location, mode, rows.schema().asNullable(), new CaseInsensitiveStringMap(options));
    DataFrameShim.of(
        rows.sparkSession(),
        Scala.callWithDefaults(
            AppendData.class,
            "byName",
            Relations.withFunctions(Relations.of(target), KeyFunctions.CATALOG),
            rows.queryExecution().analyzed(),
            Scala.map(options)));
  }

  private static Table targetOf(
      TableLocation location, SaveMode mode, StructType schema, CaseInsensitiveStringMap options) {
    List<Transform> partitionBy = partitionBy(options, schema);
    Map<String, String> declared = TableProperties.among(options, schema);
    Optional<Snapshot> existing =
        mode == SaveMode.Append || mode == SaveMode.Overwrite
            ? Snapshot.findLatest(location)
            : Optional.empty();
    if (existing.isEmpty() && new WriteOptions(options).streamBatch().isPresent()) {
      throw new IllegalStateException(
          "The Lance table at " + location + " was dropped while a stream was writing to it.");
    }
    if (existing.isEmpty()) {
      TableMetadata created =
          TableMetadata.of(
              location.toString(),
              TableDeclaration.build(asDeclared(schema), partitionBy, declared));
      // Only an overwrite of the whole table may replace one that another writer creates meanwhile.
      return new StagedLanceTable(
          mode == SaveMode.Overwrite && !new WriteOptions(options).overwritesOnlyItsPartitions()
              ? WriteTarget.replacing(created, location)
              : WriteTarget.creating(created, location));
    }
    try (Snapshot snapshot = existing.get()) {
      LanceTable table = LanceTable.atPath(snapshot, false);
      boolean keepsOtherPartitions =
          new WriteOptions(options).overwritesOnlyItsPartitions()
              && (!partitionBy.isEmpty() || table.metadata().partitionSpec().isPartitioned());
      if (mode == SaveMode.Overwrite && !keepsOtherPartitions) {
        NewerFeatures.requireReplaceable(snapshot);
        TableDefinition replacement =
            overwriting(snapshot.definition(), schema, partitionBy, declared);
        return new StagedLanceTable(
            WriteTarget.replacing(TableMetadata.of(table.name(), replacement), location));
      }
      TableDeclaration.requirePartitioning(table.metadata(), partitionBy, declared);
      return new ExistingTable(table, mode == SaveMode.Overwrite);
    }
  }

  /**
   * An existing table, written without changing its columns. Spark does not know the save mode and
   * always asks for an append, so this class turns it into a dynamic overwrite where needed.
   */
  private static final class ExistingTable extends BaseLanceTable implements SupportsWrite {
    private final LanceTable table;
    private final boolean overwritesPartitions;

    ExistingTable(LanceTable table, boolean overwritesPartitions) {
      super(table.metadata());
      this.table = table;
      this.overwritesPartitions = overwritesPartitions;
    }

    @Override
    public Set<TableCapability> capabilities() {
      return EnumSet.of(TableCapability.BATCH_WRITE);
    }

    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
      LanceWriteBuilder append = table.newWriteBuilder(info);
      return overwritesPartitions ? append.overwriteDynamicPartitions() : append;
    }
  }

  /**
   * Returns the table's definition after an overwrite: the DataFrame's columns, with the table's
   * existing properties. See {@link ColumnProperties#succeeding} for its vectors and blobs.
   */
  private static TableDefinition overwriting(
      TableDefinition present,
      StructType schema,
      List<Transform> partitioning,
      Map<String, String> declared) {
    Map<String, String> properties = new HashMap<>(present.properties());
    properties
        .keySet()
        .removeIf(key -> ColumnProperties.columnOf(key).isPresent() || PropertyNames.isHint(key));
    if (!partitioning.isEmpty()
        || !Collections.disjoint(declared.keySet(), TableProperties.PARTITIONING)) {
      properties.keySet().removeAll(TableProperties.PARTITIONING);
    }
    properties.remove(ExternalMark.KEY);
    properties.putAll(declared);
    StructType stored = SparkSchemas.of(present.schema());
    StructField[] columns =
        Arrays.stream(schema.fields())
            .map(
                column ->
                    ColumnNames.find(stored, column.name())
                        .map(old -> ColumnProperties.succeeding(old, column))
                        .orElse(column))
            .toArray(StructField[]::new);
    return TableDeclaration.replacing(
        present,
        TableDeclaration.build(asDeclared(new StructType(columns)), partitioning, properties));
  }

  /** Restores the CHAR and VARCHAR types that a DataFrame keeps in its fields' metadata. */
  private static StructType asDeclared(StructType schema) {
    return CharVarcharUtils.getRawSchema(schema, SQLConf.get());
  }

  /**
   * Reads {@code partitionBy}. A name with a space may be bare or in backticks; Spark 4 requires
   * the backticks.
   */
  private static List<Transform> partitionBy(CaseInsensitiveStringMap options, StructType schema) {
    String encoded = options.getOrDefault(DataSourceUtils.PARTITIONING_COLUMNS_KEY(), "[]");
    return Scala.toJava(DataSourceUtils.decodePartitioningColumns(encoded)).stream()
        .map(
            column ->
                Expressions.identity(
                    ColumnNames.find(schema, column).isPresent()
                        ? ColumnNames.quoted(column)
                        : column))
        .toList();
  }
}
