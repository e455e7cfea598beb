package org.lance.spark.join.rule;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.Aliases;
import org.lance.spark.catalyst.Scala;

/**
 * Takes the fields that a query uses straight from the join, and not out of the structs of {@link
 * NearestJoinFunction}. Spark then prunes the others, which are never fetched. It would not itself
 * inline a struct that is used twice, or look into one that may be NULL.
 */
final class UnwrapJoinStructs extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.exists(node -> node instanceof PendingNearestJoin)
        ? plan.transformUp(Scala.rewrite(UnwrapJoinStructs::unwrap))
        : plan;
  }

  private static LogicalPlan unwrap(LogicalPlan node) {
    if (!isAboveJoin(node)) {
      return node;
    }
    LogicalPlan merged = node;
    if (node instanceof Project upper
        && upper.child() instanceof Project lower
        && upper.subqueries().isEmpty()
        && Scala.toJava(lower.projectList()).stream().allMatch(UnwrapJoinStructs::isCheap)) {
      merged = new Project(Scala.list(inlined(upper, lower)), lower.child());
    }
    return merged.transformExpressionsUp(Scala.rewrite(UnwrapJoinStructs::simplify));
  }

  /** Spark's own method for this has another signature in 4.1 than in 4.0. */
  private static List<NamedExpression> inlined(Project upper, Project lower) {
    Map<ExprId, Expression> values = new HashMap<>();
    for (NamedExpression column : Scala.toJava(lower.projectList())) {
      if (column instanceof Alias alias) {
        values.put(alias.exprId(), alias.child());
      }
    }
    List<NamedExpression> columns = new ArrayList<>();
    for (NamedExpression column : Scala.toJava(upper.projectList())) {
      Expression value =
          ((Expression) column)
              .transformUp(
                  Scala.rewrite(
                      part ->
                          part instanceof Attribute input
                              ? values.getOrDefault(input.exprId(), input)
                              : part));
      columns.add(
          column instanceof Attribute kept && !value.equals(kept)
              ? Aliases.inPlaceOf(kept, value, kept.exprId())
              : (NamedExpression) value);
    }
    return columns;
  }

  private static boolean isAboveJoin(LogicalPlan node) {
    return (node instanceof Project || node instanceof Filter)
        && (node.children().head() instanceof PendingNearestJoin
            || isAboveJoin(node.children().head()));
  }

  private static boolean isCheap(NamedExpression column) {
    return !((Expression) column)
        .exists(
            part ->
                !(part instanceof Alias
                    || part instanceof Attribute
                    || part instanceof Literal
                    || part instanceof CreateNamedStruct
                    || part instanceof If
                    || part instanceof IsNull));
  }

  private static Expression simplify(Expression expression) {
    if (expression instanceof GetStructField field
        && structOrNull(field.child()) instanceof If match) {
      Expression value = ((CreateNamedStruct) match.falseValue()).valExprs().apply(field.ordinal());
      return new If(match.predicate(), new Literal(null, value.dataType()), value);
    }
    if (expression instanceof IsNull test && structOrNull(test.child()) instanceof If match) {
      return match.predicate();
    }
    return expression instanceof IsNotNull test && structOrNull(test.child()) instanceof If match
        ? new Not(match.predicate())
        : expression;
  }

  private static @Nullable Expression structOrNull(Expression value) {
    return value instanceof If choice
            && choice.predicate() instanceof IsNull
            && choice.trueValue() instanceof Literal literal
            && literal.value() == null
            && choice.falseValue() instanceof CreateNamedStruct
        ? choice
        : null;
  }
}
