package org.lance.spark.lookup;

import org.apache.spark.sql.SparkSessionExtensions;
import org.lance.spark.catalyst.MatchFunction;

/** Installs the match functions, and the rules that hand predicates to indexes. */
public final class LookupRules {
  private LookupRules() {}

  /** Call it last. Other rules do not recognise a table that these have changed. */
  public static void inject(SparkSessionExtensions extensions) {
    MatchFunction.inject(extensions);
    extensions.injectPlanNormalizationRule(session -> new ShieldMatches());
    extensions.injectPreCBORule(session -> new LookUpMatches());
    extensions.injectPreCBORule(session -> new LookUpLabels());
  }
}
