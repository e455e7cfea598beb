package org.lance.spark.shim;

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Spark 4 keeps each cached result under its normalized plan. */
public final class CacheShim {
  private CacheShim() {}

  public static boolean isCachedAsAnalyzed(LogicalPlan plan) {
    return false;
  }
}
