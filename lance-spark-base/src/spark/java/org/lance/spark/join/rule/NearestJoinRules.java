package org.lance.spark.join.rule;

import org.apache.spark.sql.SparkSessionExtensions;
import org.lance.spark.catalyst.FunctionArguments;
import org.lance.spark.join.PushLeftFilters;

/**
 * Installs what turns a {@link PendingNearestJoin} into the join's operator. Doing so twice is
 * harmless.
 */
public final class NearestJoinRules {
  private NearestJoinRules() {}

  public static void inject(SparkSessionExtensions extensions) {
    extensions.injectOptimizerRule(session -> new PushLeftFilters());
    extensions.injectPreCBORule(DecideNearestJoin::new);
  }

  public static void injectWithFunction(SparkSessionExtensions extensions) {
    inject(extensions);
    extensions.injectPlanNormalizationRule(session -> new NearestJoinFunction.KeepRightTable());
    extensions.injectOptimizerRule(session -> new UnwrapJoinStructs());
    FunctionArguments.inject(
        extensions, NearestJoinFunction.NAME, NearestJoinFunction.class, NearestJoinFunction::plan);
  }
}
