package org.lance.spark.shim;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/** Adds a rule that runs before Spark looks for tables. Spark 3.5 has no place for one. */
public final class EarlyRuleShim {
  private EarlyRuleShim() {}

  public static void inject(
      SparkSessionExtensions extensions, scala.Function1<SparkSession, Rule<LogicalPlan>> rule) {}
}
