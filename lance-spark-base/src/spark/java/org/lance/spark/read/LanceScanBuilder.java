package org.lance.spark.read;

import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsPushDownV2Filters;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.config.ReadOptions;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.core.store.Snapshot;

/** Collects what Spark pushes down, then pins a version and plans the scan on it. */
public final class LanceScanBuilder
    implements SupportsPushDownV2Filters, SupportsPushDownRequiredColumns {
  private final ReadTarget table;
  private final ReadOptions options;
  private PushedFilter filter = PushedFilter.none(List.of());
  private StructType columns;

  public LanceScanBuilder(ReadTarget table, ReadOptions options) {
    this.table = table;
    this.options = options;
    this.columns = SparkSchemas.of(table.schema());
  }

  @Override
  public Predicate[] pushPredicates(Predicate[] predicates) {
    filter =
        options.pushesFilters()
            ? PushedFilter.of(List.of(predicates), table.schema())
            : PushedFilter.none(List.of(predicates));
    return filter.remaining().toArray(Predicate[]::new);
  }

  @Override
  public Predicate[] pushedPredicates() {
    return filter.pushed().toArray(Predicate[]::new);
  }

  /** Keeps each wanted column whole; Spark picks the nested fields out of it. */
  @Override
  public void pruneColumns(StructType required) {
    StructType all = SparkSchemas.of(table.schema());
    columns =
        new StructType(
            Arrays.stream(required.fieldNames()).map(all::apply).toArray(StructField[]::new));
  }

  @Override
  public Scan build() {
    OptionalLong version = options.version().isPresent() ? options.version() : table.version();
    try (Snapshot snapshot = Snapshot.open(options.locate(table.location()), version)) {
      return new LanceScan(
          new ScanPlanner(table, snapshot, options).plan(columns, filter.condition()));
    }
  }
}
