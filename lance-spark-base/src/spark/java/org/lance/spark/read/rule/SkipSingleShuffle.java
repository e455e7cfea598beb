package org.lance.spark.read.rule;

import org.apache.spark.sql.catalyst.plans.physical.SinglePartition$;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.CoalesceExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.exchange.ENSURE_REQUIREMENTS$;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.core.store.scan.PlannedScan;

/**
 * Ends an aggregate in the task that began it, if its scan has only that one. Spark would shuffle
 * the one partial result to a second stage, which takes as long as a well-pruned scan.
 */
public final class SkipSingleShuffle extends Rule<SparkPlan> {
  @Override
  public SparkPlan apply(SparkPlan plan) {
    return plan.transformUp(
        Scala.rewrite(
            node ->
                node instanceof ShuffleExchangeExec shuffle
                        && shuffle.shuffleOrigin().equals(ENSURE_REQUIREMENTS$.MODULE$)
                        && shuffle.outputPartitioning().equals(SinglePartition$.MODULE$)
                        && shuffle.child() instanceof BaseAggregateExec
                        && isOneTask(shuffle.child().children().head())
                    ? new CoalesceExec(1, shuffle.child())
                    : node));
  }

  private static boolean isOneTask(SparkPlan node) {
    if (node instanceof ProjectExec || node instanceof FilterExec) {
      return isOneTask(node.children().head());
    }
    return node instanceof BatchScanExec scan
        && scan.scan() instanceof PlannedScan.Source
        && scan.runtimeFilters().isEmpty()
        && scan.inputPartitions().size() == 1;
  }
}
