package org.lance.spark.read.rule;

import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.config.ReadOptions;

/**
 * Keeps the scans below a sample or a function such as rand() from reporting their partition keys.
 * Those depend on which rows each task reads, and in what order. Spark arranges a scan's splits by
 * the keys that it reports, and it can report only the keys that the query selects.
 */
public final class KeepSplitsStable extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!(plan instanceof Sample) && plan.expressions().forall(Expression::deterministic)) {
      return plan.mapChildren(this::apply);
    }
    return plan.transformUp(Scala.rewrite(KeepSplitsStable::mark));
  }

  private static LogicalPlan mark(LogicalPlan node) {
    return LanceTableHandle.of(node).isPresent()
        ? Relations.withOption((DataSourceV2Relation) node, ReadOptions.STABLE_SPLITS, "true")
        : node;
  }
}
