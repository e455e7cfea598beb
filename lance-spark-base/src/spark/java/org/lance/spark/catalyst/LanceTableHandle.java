package org.lance.spark.catalyst;

import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.lance.spark.config.ReadOptions;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;

/** The view of a Lance table that optimizer rules and statements get from a plan. */
public interface LanceTableHandle {
  /** Returns the Lance table that a plan node reads, if it is a relation over one. */
  static Optional<LanceTableHandle> of(LogicalPlan node) {
    return node instanceof DataSourceV2Relation relation
            && relation.table() instanceof LanceTableHandle table
        ? Optional.of(table)
        : Optional.empty();
  }

  /** Returns where the Lance table of a plan node is, with any branch that its options choose. */
  static Optional<TableLocation> currentLocationOf(LogicalPlan node) {
    return of(node)
        .filter(table -> !table.isTimeTravel())
        .map(
            table ->
                new ReadOptions(((DataSourceV2Relation) node).options()).locate(table.location()));
  }

  TableLocation location();

  /** Whether the table was loaded at a past version, and so cannot be changed. */
  boolean isTimeTravel();

  /** Whether the table was seen to have a zonemap when it was loaded. */
  boolean hasZonemaps();

  /** Returns a new reference to the version that a read with these options gets. */
  default TablePin pin(ReadOptions options) {
    return new TablePin(location(), options.asOf());
  }

  /** Returns this table at a version that a scan of it has planned. */
  Table at(TableRef version);
}
