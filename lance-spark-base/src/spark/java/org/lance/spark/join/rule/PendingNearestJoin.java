package org.lance.spark.join.rule;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.lance.spark.catalyst.LogicalNode;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.join.JoinRequest;
import org.lance.spark.join.PushLeftFilters;
import org.lance.spark.join.match.JoinKey;

/**
 * A join that {@link DecideNearestJoin} may turn into a Lance search. It keeps both children, so
 * that Spark's self-join analysis, cache and optimizer can see the right-hand table.
 */
public final class PendingNearestJoin extends LogicalNode implements PushLeftFilters.Target {
  /** What takes the place of a join whose right side cannot be searched. It may also throw. */
  public interface Fallback {
    LogicalPlan of(PendingNearestJoin join, String reason);
  }

  /** The properties of the join that the optimizer does not change. */
  public record Shape(JoinRequest request, List<JoinKey.Kind> keys, Fallback fallback) {}

  public final LogicalPlan left;
  public final LogicalPlan right;
  public final scala.collection.immutable.List<Expression> leftInputs;
  public final scala.collection.immutable.List<Expression> rightInputs;
  final scala.collection.immutable.List<Attribute> score;
  public final Shape shape;

  /**
   * Creates a join.
   *
   * @param leftInputs the vector and then the keys, like {@code rightInputs}
   * @param score the column for it, or none
   */
  public PendingNearestJoin(
      LogicalPlan left,
      LogicalPlan right,
      scala.collection.immutable.List<Expression> leftInputs,
      scala.collection.immutable.List<Expression> rightInputs,
      scala.collection.immutable.List<Attribute> score,
      Shape shape) {
    this.left = left;
    this.right = right;
    this.leftInputs = leftInputs;
    this.rightInputs = rightInputs;
    this.score = score;
    this.shape = shape;
  }

  @Override
  protected List<Object> elements() {
    return List.of(left, right, leftInputs, rightInputs, score, shape);
  }

  @Override
  public scala.collection.immutable.List<LogicalPlan> children() {
    return Scala.list(List.of(left, right));
  }

  @Override
  protected LogicalPlan withChildren(List<LogicalPlan> children) {
    return new PendingNearestJoin(
        children.get(0), children.get(1), leftInputs, rightInputs, score, shape);
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return Scala.concat(nullable(left), rightOutput());
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply(Scala.<Expression>list(Scala.toJava(score)));
  }

  @Override
  public boolean takesFilters() {
    return true;
  }

  List<Attribute> rightOutput() {
    return Stream.concat(nullable(right).stream(), Scala.toJava(score).stream()).toList();
  }

  List<JoinKey> keys() {
    return IntStream.range(0, shape.keys.size())
        .mapToObj(
            i -> new JoinKey(shape.keys.get(i), leftInputs.apply(1 + i), rightInputs.apply(1 + i)))
        .toList();
  }

  private static List<Attribute> nullable(LogicalPlan plan) {
    return Scala.toJava(plan.output()).stream()
        .map(column -> column.withNullability(true))
        .toList();
  }
}
