package org.lance.spark.join.rule;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.V2ScanRelationPushDown;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.join.JoinSpec;
import org.lance.spark.join.NearestJoin;
import org.lance.spark.join.NearestJoinStrategy;
import org.lance.spark.join.RightSide;
import org.lance.spark.join.SizeGate;

/**
 * Replaces each {@link PendingNearestJoin} with a {@link NearestJoin}, or with its fallback. The
 * choice cannot wait for physical planning, because a fallback made there sends adaptive execution
 * into endless replanning.
 */
final class DecideNearestJoin extends Rule<LogicalPlan> {
  private final SparkSession spark;

  DecideNearestJoin(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.transformUp(
        Scala.rewrite(node -> node instanceof PendingNearestJoin join ? decide(join) : node));
  }

  private LogicalPlan decide(PendingNearestJoin join) {
    // Spark's scan pushdown runs after this rule, so apply it here to the right side alone.
    RightSide side = RightSide.of(spark, join.right, V2ScanRelationPushDown::apply);
    if (!(side instanceof RightSide.Searchable table)) {
      return join.shape.fallback().of(join, ((RightSide.Unsearchable) side).reason());
    }
    Optional<String> column = table.storedName(join.rightInputs.head());
    if (column.isEmpty()) {
      return join.shape
          .fallback()
          .of(join, "the right vector is computed, not a column of the table");
    }
    List<Attribute> output = join.rightOutput();
    JoinSpec spec =
        JoinSpec.of(
            spark,
            table,
            column.get(),
            join.shape.request(),
            JoinSpec.Defaults.of(spark),
            output.stream().map(each -> join.score.contains(each) ? JoinSpec.SCORE : each).toList(),
            join.keys());
    SizeGate.check(spark, spec, () -> V2ScanRelationPushDown.apply(join.left));
    NearestJoinStrategy.addTo(spark);
    return NearestJoin.of(join.left, Scala.toJava(join.leftInputs), output, spec);
  }
}
