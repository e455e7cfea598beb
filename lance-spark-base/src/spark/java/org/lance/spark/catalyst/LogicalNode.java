package org.lance.spark.catalyst;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;

/**
 * A logical plan with what a Scala case class gets for free. Catalyst copies a node by reflection,
 * so a subclass must be public, with a public constructor that takes its {@link #elements}.
 */
public abstract class LogicalNode extends LogicalPlan {
  /** The constructor's arguments, in order. */
  protected abstract List<Object> elements();

  protected abstract LogicalPlan withChildren(List<LogicalPlan> children);

  @Override
  public abstract scala.collection.immutable.List<LogicalPlan> children();

  @Override
  public abstract scala.collection.immutable.List<Attribute> output();

  /** Overrides Spark's method under Scala 2.12. */
  @SuppressWarnings("MissingOverride")
  public LogicalPlan withNewChildrenInternal(scala.collection.IndexedSeq<LogicalPlan> children) {
    return withChildren(Scala.toJava(children));
  }

  /** Overrides Spark's method under Scala 2.13. */
  @SuppressWarnings("MissingOverride")
  public LogicalPlan withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<LogicalPlan> children) {
    return withChildren(Scala.toJava(children));
  }

  @Override
  public int productArity() {
    return elements().size();
  }

  @Override
  public Object productElement(int index) {
    return elements().get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return getClass().isInstance(other);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof LogicalNode node
        && canEqual(node)
        && elements().equals(node.elements());
  }

  @Override
  public int hashCode() {
    return elements().hashCode();
  }
}
