package org.lance.spark.read.rule;

import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.config.ReadOptions;
import org.lance.spark.convert.KeyFunctions;

/**
 * Tells each scan of a partitioned table what the query does with its rows, since reporting keys
 * and an order has a cost. It also lends a table by path the functions of its partition transforms.
 */
public final class DescribeUses extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return describe(plan, ReadOptions.Use.OTHER);
  }

  private static LogicalPlan describe(LogicalPlan node, ReadOptions.Use above) {
    if (node instanceof DataSourceV2Relation relation) {
      return relation.table() instanceof LanceTableHandle
              && relation.table().partitioning().length > 0
          ? Relations.withOption(
              Relations.withFunctions(relation, KeyFunctions.CATALOG),
              ReadOptions.USE,
              above.name())
          : node;
    }
    ReadOptions.Use use = useOf(node, above);
    return node.mapChildren(child -> describe(child, use));
  }

  private static ReadOptions.Use useOf(LogicalPlan node, ReadOptions.Use above) {
    // A subquery is optimised on its own, and may then become a join.
    if (node instanceof Join || node instanceof Subquery || above == ReadOptions.Use.JOIN) {
      return ReadOptions.Use.JOIN;
    }
    return node instanceof Window || (node instanceof Sort sort && !sort.global())
        ? ReadOptions.Use.ORDER
        : above;
  }
}
