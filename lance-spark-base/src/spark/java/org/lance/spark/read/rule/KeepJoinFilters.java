package org.lance.spark.read.rule;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.types.DataTypes;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.Selection;

/**
 * Lets a filtered Lance table prune the table that it is joined to. Spark plans a runtime filter
 * only if it sees a selective Filter node on the small side, and pushdown to Lance has removed that
 * node by then. So this rule adds an always-true term that cannot be pushed down, which keeps the
 * node in the plan.
 */
public final class KeepJoinFilters extends Rule<LogicalPlan> {

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!conf().dynamicPartitionPruningEnabled()) {
      return plan;
    }
    // Marks a subquery's filters now: IN and EXISTS become joins only after each subquery has been
    // optimised on its own.
    LogicalPlan marked =
        plan instanceof Subquery ? plan.mapChildren(KeepJoinFilters::markFilter) : plan;
    return marked.containsPattern(TreePattern.JOIN())
        ? marked.transformUp(Scala.rewrite(node -> node instanceof Join join ? mark(join) : node))
        : marked;
  }

  private static LogicalPlan mark(Join join) {
    return join.withNewChildren(
        Scala.list(
            List.of(markFor(join.left(), join.right()), markFor(join.right(), join.left()))));
  }

  private static LogicalPlan markFor(LogicalPlan side, LogicalPlan other) {
    return other.exists(
            node -> LanceTableHandle.of(node).filter(LanceTableHandle::hasZonemaps).isPresent())
        ? markFilter(side)
        : side;
  }

  private static LogicalPlan markFilter(LogicalPlan side) {
    if (side instanceof Filter filter && LanceTableHandle.of(filter.child()).isPresent()) {
      // A filter with a UDF stays in the plan anyway, so it needs no extra term.
      return isSelective(filter.condition())
              && !filter.condition().containsPattern(TreePattern.SCALA_UDF())
          ? new Filter(new And(filter.condition(), alwaysTrue()), filter.child())
          : side;
    }
    boolean keepsKeys =
        side instanceof Project
            || side instanceof Join
            || (side instanceof Aggregate groups && groups.groupingExpressions().nonEmpty());
    return keepsKeys ? side.mapChildren(KeepJoinFilters::markFilter) : side;
  }

  /**
   * Returns the always-true term. It calls a UDF, since Spark would fold a constant away, and it is
   * a comparison, so that Spark considers it selective.
   */
  private static Expression alwaysTrue() {
    return new EqualTo(
        new ScalaUDF(
            (scala.Function0<Integer> & Serializable) () -> 1,
            DataTypes.IntegerType,
            Scala.list(List.of()),
            Scala.list(List.of()),
            scala.Option.empty(),
            scala.Option.apply("filtered_by_lance"),
            false,
            true),
        new Literal(1, DataTypes.IntegerType));
  }

  /** Whether a condition has a term other than IS NOT NULL, which Spark adds to every join key. */
  private static boolean isSelective(Expression condition) {
    return !Selection.conjuncts(condition).allMatch(IsNotNull.class::isInstance);
  }
}
