package org.lance.spark.catalyst;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.planning.PhysicalOperation;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;

/** The projections and filters at the top of a plan, as expressions over the node below them. */
public record Selection(
    List<NamedExpression> columns, List<Expression> filters, LogicalPlan source) {
  public static Selection of(LogicalPlan plan) {
    scala.Tuple3<
            ? extends scala.collection.Seq<NamedExpression>,
            ? extends scala.collection.Seq<Expression>,
            LogicalPlan>
        parts = PhysicalOperation.unapply(plan).get();
    return new Selection(Scala.toJava(parts._1()), Scala.toJava(parts._2()), parts._3());
  }

  public static LogicalPlan filtered(LogicalPlan plan, List<Expression> conjuncts) {
    return conjuncts.stream()
        .reduce(And::new)
        .<LogicalPlan>map(condition -> new Filter(condition, plan))
        .orElse(plan);
  }

  public Selection withFilters(List<Expression> others) {
    return new Selection(columns, others, source);
  }

  public LogicalPlan plan() {
    return new Project(Scala.list(columns), filtered(source, filters));
  }
}
