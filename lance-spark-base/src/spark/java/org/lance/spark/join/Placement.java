package org.lance.spark.join;

import java.io.Serializable;
import java.util.Locale;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.util.Utils;
import org.lance.spark.core.knn.plan.Distribution;
import org.lance.spark.core.store.vector.NearestPlan;
import org.lance.spark.join.split.FewQueries;

/**
 * The distribution that a join takes, and why.
 *
 * @param spreadsLeft whether a local join first shuffles its left side to every core
 */
public record Placement(Distribution distribution, String reason, boolean spreadsLeft)
    implements Serializable {
  /** The placement of a join that the optimizer has yet to see. */
  static Placement asked(Distribution distribution) {
    return new Placement(distribution, "", false);
  }

  /** Chooses for a join whose left side has been optimized. */
  static Placement choose(SparkSession spark, JoinSpec spec, LogicalPlan left) {
    NearestPlan plan = spec.plan();
    Distribution asked = spec.placement().distribution;
    if (asked == Distribution.LOCAL) {
      return new Placement(asked, "as asked", false);
    }
    if (plan.onlyProbes()) {
      return local("Lance's own search cannot be split", spark, left, plan);
    }
    if (plan.slices().slices().isEmpty()) {
      return local("no right row qualifies", spark, left, plan);
    }
    if (asked == Distribution.SPLIT) {
      return new Placement(asked, "as asked", false);
    }
    if (spec.hasMatchingKeys()) {
      return LeftSize.rows(left, plan.dimension()) < FewQueries.MAX_ROWS
          ? new Placement(Distribution.LOCAL, "the left side is small", false)
          : new Placement(
              Distribution.SPLIT, "the left side is shuffled by its matching keys", false);
    }
    String right = plan.index() == null ? "the table" : "the index";
    long cacheBytes = spec.cacheBytesOn(spark);
    if (plan.workingSetBytes() <= cacheBytes) {
      return local(right + " fits the cache", spark, left, plan);
    }
    double rows = LeftSize.rows(left, plan.dimension());
    if (rows < FewQueries.MAX_ROWS) {
      return new Placement(Distribution.LOCAL, "the left side is small", false);
    }
    String reason =
        String.format(
            Locale.ROOT,
            "%s takes %s, the cache has %s, and the left side %s",
            right,
            Utils.bytesToString(plan.workingSetBytes()),
            Utils.bytesToString(cacheBytes),
            Double.isFinite(rows) ? "is large" : "may be large");
    return new Placement(Distribution.SPLIT, reason, false);
  }

  boolean isChosen() {
    return !reason.isEmpty();
  }

  @Override
  public String toString() {
    return isChosen() ? distribution.label() + " (" + reason + ")" : distribution.label();
  }

  private static Placement local(
      String reason, SparkSession spark, LogicalPlan left, NearestPlan plan) {
    boolean leavesCoresIdle =
        LeftSize.partitions(left, plan.dimension()).orElse(Long.MAX_VALUE)
                < spark.sparkContext().defaultParallelism()
            && LeftSize.isKnownToBeLarge(left, plan.dimension());
    return new Placement(
        Distribution.LOCAL,
        leavesCoresIdle ? reason + "; the large left side is spread over the cores" : reason,
        leavesCoresIdle);
  }
}
