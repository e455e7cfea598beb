package org.lance.spark.catalog;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.connector.catalog.SupportsDeleteV2;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.config.Settings;
import org.lance.spark.convert.Conditions;
import org.lance.spark.convert.TableMetadata;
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

/** Runs a DELETE that takes whole fragments, such as those of a partition, without reading them. */
interface FragmentDeletes extends SupportsDeleteV2 {
  TableMetadata metadata();

  Snapshot openLatest();

  /** Whether the DELETE is known not to come through a view whose options choose another table. */
  boolean isOwnTarget();

  @Override
  default boolean canDeleteWhere(Predicate[] predicates) {
    Optional<Condition> rows = conditionOf(predicates);
    if (rows.isEmpty() || !Settings.SLICES.get() || !isOwnTarget()) {
      return false;
    }
    try (Snapshot table = openLatest()) {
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
  default void deleteWhere(Predicate[] predicates) {
    try (Snapshot table = openLatest()) {
      NewerFeatures.requireWritable(table);
      RowDeletions rows =
          new ReplacedRows.Matching(conditionOf(predicates).orElseThrow())
              .find(table, table.fragments(), WrittenFragments.NONE, SparkJobs.active());
      WriteTarget.deleting(metadata(), table.ref()).commit(WrittenFragments.NONE, rows);
    }
  }

  private Optional<Condition> conditionOf(Predicate[] predicates) {
    return new Conditions(metadata().definition().schema()).exactly(List.of(predicates));
  }
}
