package org.lance.spark.command;

import static java.util.stream.Collectors.joining;

import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.config.ReadOptions;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.index.IndexBuild;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;

/**
 * The Lance table that one of the connector's statements names, open at the version that was the
 * latest when the statement started.
 */
record NamedTable(SparkSession spark, String name, Snapshot snapshot) implements AutoCloseable {
  /** Resolves the name as a query would, in the current catalog and namespace. */
  static NamedTable open(SparkSession spark, List<String> parts) {
    String name = parts.stream().map(ColumnNames::quoted).collect(joining("."));
    LogicalPlan plan = Relations.unwrapped(spark.table(name).queryExecution().analyzed());
    TableLocation table =
        LanceTableHandle.currentLocationOf(plan)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        String.join(".", parts) + " is not a Lance table."));
    if (new ReadOptions(((DataSourceV2Relation) plan).options()).asOf().isPresent()) {
      throw ReadOptions.choosesAnotherTable();
    }
    return new NamedTable(spark, name, Snapshot.latest(table));
  }

  SparkJobs jobs() {
    return new SparkJobs(spark);
  }

  IndexBuild indexBuilder() {
    return jobs().indexBuilder();
  }

  TableMetadata metadata() {
    return TableMetadata.of(name, snapshot.definition());
  }

  /** Resolves a column that a statement names. {@code purpose} is as in "to index". */
  ColumnPath column(List<String> names, String purpose) {
    StructType schema = SparkSchemas.of(snapshot.schema());
    return ColumnNames.resolve(schema, names)
        .orElseThrow(() -> ColumnNames.unknown(String.join(".", names), purpose, schema))
        .path();
  }

  @Override
  public void close() {
    snapshot.close();
  }
}
