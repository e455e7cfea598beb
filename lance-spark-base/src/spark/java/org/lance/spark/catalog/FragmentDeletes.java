package org.lance.spark.catalog;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.ApplyFunctionExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.WriteDelta;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsDeleteV2;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.write.RowLevelOperation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.config.Settings;
import org.lance.spark.convert.Conditions;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SlicePlanner;
import org.lance.spark.core.store.commit.NewerFeatures;
import org.lance.spark.core.store.commit.RowDeletions;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.write.ReplacedRows;
import org.lance.spark.core.store.zone.SnapshotZones;
import org.lance.spark.write.WriteTarget;

/**
 * Runs a DELETE that takes whole fragments, such as those of a partition, without reading them.
 *
 * <p>It stands in for the table only in a row change that Spark has planned. If the table itself
 * took a DELETE's condition, Spark would pass it that of a DELETE on a view, without the view's
 * filter.
 */
public record FragmentDeletes(LanceTable target)
    implements SupportsDeleteV2, SupportsMetadataColumns {
  /** Offers Spark's optimizer this way to run a DELETE. */
  public static final class Offer extends Rule<LogicalPlan> {
    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      return plan instanceof WriteDelta write
              && write.operation().command() == RowLevelOperation.Command.DELETE
              // Spark 3.5 fails as it translates a call of a catalog's function, such as a match.
              && !write.condition().exists(ApplyFunctionExpression.class::isInstance)
              && write.originalTable() instanceof DataSourceV2Relation original
              && original.table() instanceof LanceTable table
          ? Relations.replacing(
              plan, original, Relations.withTable(original, new FragmentDeletes(table)))
          : plan;
    }
  }

  @Override
  public String name() {
    return target.name();
  }

  @Override
  public StructType schema() {
    return target.schema();
  }

  @Override
  public Set<TableCapability> capabilities() {
    return target.capabilities();
  }

  /** Spark finds the row's address among these. */
  @Override
  public MetadataColumn[] metadataColumns() {
    return target.metadataColumns();
  }

  @Override
  public boolean canDeleteWhere(Predicate[] predicates) {
    Optional<Condition> rows = conditionOf(predicates);
    if (rows.isEmpty() || !Settings.SLICES.get()) {
      return false;
    }
    try (Snapshot table = target.openLatest()) {
      if (!table.hasReliableRowCounts()) {
        return false;
      }
      SnapshotZones zones = new SnapshotZones(table);
      SlicePlanner planner = new SlicePlanner(rows.get(), zones);
      List<FragmentSlices> slices = SlicePlanner.plan(rows.get(), zones).slices();
      return !slices.isEmpty()
          && slices.stream().map(FragmentSlices::fragment).allMatch(planner::allPass);
    }
  }

  /** Another writer may have added fragments since the check, so those are searched. */
  @Override
  public void deleteWhere(Predicate[] predicates) {
    try (Snapshot table = target.openLatest()) {
      NewerFeatures.requireWritable(table);
      RowDeletions rows =
          new ReplacedRows.Matching(conditionOf(predicates).orElseThrow())
              .find(table, table.fragments(), WrittenFragments.NONE, SparkJobs.active());
      WriteTarget.deleting(target.metadata(), table.ref()).commit(WrittenFragments.NONE, rows);
    }
  }

  private Optional<Condition> conditionOf(Predicate[] predicates) {
    return new Conditions(target.metadata().definition().schema()).exactly(List.of(predicates));
  }
}
