package org.lance.spark.knn.extensions;

import org.apache.spark.sql.SparkSessionExtensions;
import org.lance.spark.config.Installation;
import org.lance.spark.join.rule.NearestJoinRules;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * For {@code spark.sql.extensions}: runs {@code NEAREST} joins on Lance tables, once {@code
 * spark.lance.knn.indexedNearestByJoin.enabled} is true.
 */
public final class LanceKnnSparkSessionExtensions
    extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    Installation.requireRightBundle();
    extensions.injectPlanNormalizationRule(HideNearestByJoin::new);
    NearestJoinRules.inject(extensions);
    extensions.injectPlannerStrategy(session -> new LanceDeclined.Planning());
    return BoxedUnit.UNIT;
  }
}
