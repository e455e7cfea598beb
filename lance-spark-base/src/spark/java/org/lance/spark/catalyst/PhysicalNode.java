package org.lance.spark.catalyst;

import java.util.List;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;

/** A physical plan with one child, under the same rules as {@link LogicalNode}. */
public abstract class PhysicalNode extends SparkPlan {
  private static final long serialVersionUID = 1;

  protected final SparkPlan child;

  protected PhysicalNode(SparkPlan child) {
    this.child = child;
  }

  /** The constructor's arguments, in order. */
  protected abstract List<Object> elements();

  protected abstract SparkPlan withChild(SparkPlan newChild);

  @Override
  public scala.collection.immutable.List<SparkPlan> children() {
    return Scala.listOf(child);
  }

  /** Overrides Spark's method under Scala 2.12. */
  @SuppressWarnings("MissingOverride")
  public SparkPlan withNewChildrenInternal(scala.collection.IndexedSeq<SparkPlan> children) {
    return withChild(children.head());
  }

  /** Overrides Spark's method under Scala 2.13. */
  @SuppressWarnings("MissingOverride")
  public SparkPlan withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<SparkPlan> children) {
    return withChild(children.head());
  }

  @Override
  public Object productElement(int index) {
    return elements().get(index);
  }

  @Override
  public int productArity() {
    return elements().size();
  }

  @Override
  public int hashCode() {
    return elements().hashCode();
  }

  @Override
  public boolean canEqual(Object other) {
    return getClass().isInstance(other);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PhysicalNode node
        && canEqual(node)
        && elements().equals(node.elements());
  }
}
