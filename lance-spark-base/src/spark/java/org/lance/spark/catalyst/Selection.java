package org.lance.spark.catalyst;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.EliminateSubqueryAliases;
import org.apache.spark.sql.catalyst.analysis.EliminateView;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.planning.PhysicalOperation;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.lance.spark.core.predicate.ColumnPath;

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

  /** Like {@link #of}, for a plan that has not been optimized. */
  public static Selection ofAnalyzed(LogicalPlan plan) {
    return of(EliminateView.apply(EliminateSubqueryAliases.apply(plan)));
  }

  public static Stream<Expression> conjuncts(Expression condition) {
    return condition instanceof And and
        ? Stream.concat(conjuncts(and.left()), conjuncts(and.right()))
        : Stream.of(condition);
  }

  /** Rewrites an expression over a projection's output as one over its input. */
  public static Expression below(List<NamedExpression> columns, Expression expression) {
    return expression.transformUp(
        Scala.rewrite(
            part ->
                columns.stream()
                    .filter(
                        column ->
                            column instanceof Alias
                                && part instanceof Attribute used
                                && used.exprId().equals(column.exprId()))
                    .findFirst()
                    .map(alias -> ((Alias) alias).child())
                    .orElse(part)));
  }

  /** Makes an expression read its columns from a row, by their positions in {@code input}. */
  public static Expression bound(List<Attribute> input, Expression expression) {
    List<ExprId> ids = input.stream().map(Attribute::exprId).toList();
    return expression.transformUp(
        Scala.rewrite(
            part ->
                part instanceof Attribute column
                    ? new BoundReference(
                        ids.indexOf(column.exprId()), part.dataType(), part.nullable())
                    : part));
  }

  /** Returns the path of a column, or of a field inside its structs. */
  public static Optional<ColumnPath> pathOf(Expression expression) {
    if (expression instanceof GetStructField field) {
      String name = field.childSchema().fields()[field.ordinal()].name();
      return pathOf(field.child()).map(struct -> struct.child(name));
    }
    return expression instanceof Attribute column
        ? Optional.of(ColumnPath.of(column.name()))
        : Optional.empty();
  }

  /** Spells an expression's columns as a table does. A query may have them in another case. */
  public static Expression speltAs(List<Attribute> stored, Expression expression) {
    return expression.transformUp(
        Scala.rewrite(
            part ->
                stored.stream()
                    .filter(
                        column ->
                            part instanceof Attribute used && used.exprId().equals(column.exprId()))
                    .<Expression>map(column -> column)
                    .findAny()
                    .orElse(part)));
  }
}
