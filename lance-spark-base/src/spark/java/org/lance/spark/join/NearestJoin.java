package org.lance.spark.join;

import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.lance.spark.catalyst.LogicalNode;
import org.lance.spark.catalyst.Scala;
import scala.math.BigInt;

/**
 * The logical nearest-neighbour join. Its right side is already planned, and is part of the {@link
 * JoinSpec} instead of being a child.
 */
public final class NearestJoin extends LogicalNode implements PushLeftFilters.Target {
  private final scala.collection.immutable.List<LogicalPlan> children;
  final scala.collection.immutable.List<Expression> leftInputs;
  final scala.collection.immutable.List<Attribute> splitColumns;
  final scala.collection.immutable.List<Attribute> rightOutput;
  final JoinSpec spec;

  /**
   * Creates a join.
   *
   * @param children the left side and then, if the join is split, the groups' results. Until the
   *     join is placed, the second may be the right table, which is there only to be seen
   * @param leftInputs the query vector and then the left row's keys
   * @param splitColumns if the join is split, the left side's query id and then the results'
   *     columns
   */
  public NearestJoin(
      scala.collection.immutable.List<LogicalPlan> children,
      scala.collection.immutable.List<Expression> leftInputs,
      scala.collection.immutable.List<Attribute> splitColumns,
      scala.collection.immutable.List<Attribute> rightOutput,
      JoinSpec spec) {
    this.children = children;
    this.leftInputs = leftInputs;
    this.splitColumns = splitColumns;
    this.rightOutput = rightOutput;
    this.spec = spec;
  }

  public static NearestJoin of(
      LogicalPlan left, List<Expression> leftInputs, List<Attribute> rightOutput, JoinSpec spec) {
    return new NearestJoin(
        Scala.listOf(left),
        Scala.list(leftInputs),
        Scala.list(List.of()),
        Scala.list(rightOutput),
        spec);
  }

  /**
   * Returns this join with the right table as a child, so that lineage tools and Spark's cache see
   * it.
   */
  public NearestJoin showing(LogicalPlan table) {
    return new NearestJoin(
        Scala.list(List.of(left(), table)), leftInputs, splitColumns, rightOutput, spec);
  }

  @Override
  public boolean takesFilters() {
    return !spec.placement().isChosen();
  }

  @Override
  public scala.collection.immutable.List<Attribute> metadataOutput() {
    return Scala.list(Scala.toJava(left().metadataOutput()));
  }

  LogicalPlan left() {
    return children.head();
  }

  @Override
  protected List<Object> elements() {
    return List.of(children, leftInputs, splitColumns, rightOutput, spec);
  }

  @Override
  public scala.collection.immutable.List<LogicalPlan> children() {
    return children;
  }

  @Override
  protected LogicalPlan withChildren(List<LogicalPlan> others) {
    return new NearestJoin(Scala.list(others), leftInputs, splitColumns, rightOutput, spec);
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return Scala.concat(Scala.toJava(left().output()), Scala.toJava(rightOutput));
  }

  /**
   * A DataFrame may become part of another session's query, as in foreachBatch. Spark clones a plan
   * just before it plans it, and this is the only call in which that session can be seen.
   */
  @Override
  public LogicalPlan clone() {
    NearestJoinStrategy.addTo(SparkSession.active());
    return super.clone();
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply(Scala.<Expression>list(Scala.toJava(rightOutput)));
  }

  /**
   * Estimates k output rows for each left row. Spark's default estimate multiplies the sizes of the
   * children, so it would ignore both k and the right side.
   */
  @Override
  public Statistics stats() {
    Statistics input = left().stats();
    BigInt leftWidth = BigInt.apply(Long.BYTES + left().schema().defaultSize());
    BigInt leftRows =
        input.rowCount().isDefined()
            ? input.rowCount().get()
            : input.sizeInBytes().$div(leftWidth).max(BigInt.apply(1));
    BigInt matches = BigInt.apply(Math.min(spec.k(), spec.plan().request().k()));
    BigInt rightWidth = BigInt.apply(schema().defaultSize() - left().schema().defaultSize());
    return new Statistics(
        input.sizeInBytes().$plus(leftRows.$times(rightWidth)).$times(matches),
        input.rowCount().map(rows -> rows.$times(matches)),
        Statistics.apply$default$3(),
        false);
  }
}
