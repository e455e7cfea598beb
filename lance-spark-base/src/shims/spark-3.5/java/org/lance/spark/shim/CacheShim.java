package org.lance.spark.shim;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Spark 3.5's CACHE TABLE keeps a result under its plan as it is before normalization. */
public final class CacheShim {
  private CacheShim() {}

  public static boolean isCachedAsAnalyzed(LogicalPlan plan) {
    return SparkSession.active().sharedState().cacheManager().lookupCachedData(plan).isDefined();
  }
}
