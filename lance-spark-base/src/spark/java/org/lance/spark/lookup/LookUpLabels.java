package org.lance.spark.lookup;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.ArrayContains;
import org.apache.spark.sql.catalyst.expressions.ArraysOverlap;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.Selection;
import org.lance.spark.convert.Conditions;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.read.Lookups;

/**
 * Tells a scan of the {@code array_contains} and {@code arrays_overlap} tests above it, which Spark
 * does not push down, so that it can use a label list.
 */
final class LookUpLabels extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.transformUp(
        Scala.rewrite(node -> node instanceof Filter filter ? tell(filter) : node));
  }

  private static LogicalPlan tell(Filter filter) {
    Optional<Lookups> lookups = Lookups.of(filter.child());
    if (lookups.isEmpty() || !filter.condition().deterministic()) {
      return filter;
    }
    Condition labels = impliedBy(filter.condition(), Scala.toJava(filter.child().output()));
    return labels.equals(Condition.TRUE)
        ? filter
        : new Filter(
            filter.condition(),
            lookups.get().withLabels(labels).addedTo((DataSourceV2Relation) filter.child()));
  }

  /** Returns a condition that is true for every row that passes a predicate. */
  private static Condition impliedBy(Expression predicate, List<Attribute> stored) {
    if (predicate instanceof And || predicate instanceof Or) {
      List<Condition> terms =
          Scala.toJava(predicate.children()).stream().map(term -> impliedBy(term, stored)).toList();
      return predicate instanceof And ? Condition.and(terms) : Condition.or(terms);
    }
    if (predicate instanceof ArrayContains contains && contains.right() instanceof Literal label) {
      return hasAny(contains.left(), label.dataType(), Stream.of(label.value()), stored);
    }
    if (predicate instanceof ArraysOverlap overlap) {
      boolean isFirst = overlap.left() instanceof Literal;
      if ((isFirst ? overlap.left() : overlap.right()) instanceof Literal literal
          && literal.value() instanceof ArrayData labels) {
        DataType type = ((ArrayType) literal.dataType()).elementType();
        return hasAny(
            isFirst ? overlap.right() : overlap.left(),
            type,
            Arrays.stream(labels.toObjectArray(type)),
            stored);
      }
    }
    return Condition.TRUE;
  }

  private static Condition hasAny(
      Expression array, DataType type, Stream<@Nullable Object> labels, List<Attribute> stored) {
    Optional<ColumnPath> column = Selection.pathOf(Selection.speltAs(stored, array));
    return column.isPresent()
        ? Conditions.hasAnyOf(column.get(), type, labels.filter(Objects::nonNull).toList())
        : Condition.TRUE;
  }
}
