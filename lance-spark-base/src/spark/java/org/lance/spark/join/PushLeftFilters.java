package org.lance.spark.join;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.Selection;

/**
 * Pushes filters on left columns below the join, since a left row's matches do not depend on the
 * other left rows. A filter on right columns stays above the join, because pushing it down would
 * change which rows are nearest.
 */
public final class PushLeftFilters extends Rule<LogicalPlan> {
  /** A join whose first child is its left side. */
  public interface Target {
    boolean takesFilters();
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.transformDown(
        Scala.rewrite(
            node ->
                node instanceof Filter filter
                        && filter.child() instanceof Target join
                        && join.takesFilters()
                    ? push(filter)
                    : node));
  }

  private static LogicalPlan push(Filter filter) {
    if (!filter.condition().deterministic()) {
      return filter;
    }
    List<LogicalPlan> children = Scala.toJava(filter.child().children());
    LogicalPlan left = children.get(0);
    Map<Boolean, List<Expression>> movable =
        Selection.conjuncts(filter.condition())
            .collect(
                Collectors.partitioningBy(
                    conjunct ->
                        conjunct.references().subsetOf(left.outputSet())
                            && RightSide.isSelfContained(conjunct)
                            && !conjunct.exists(part -> part instanceof OuterReference)));
    List<Expression> below = movable.getOrDefault(true, List.of());
    if (below.isEmpty()) {
      return filter;
    }
    children.set(0, Selection.filtered(left, below));
    return Selection.filtered(
        filter.child().withNewChildren(Scala.list(children)),
        movable.getOrDefault(false, List.of()));
  }
}
