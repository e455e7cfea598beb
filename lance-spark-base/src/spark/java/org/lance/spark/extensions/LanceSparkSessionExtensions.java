package org.lance.spark.extensions;

import org.apache.spark.sql.SparkSessionExtensions;
import org.lance.spark.command.LanceParser;
import org.lance.spark.read.KeepJoinFilters;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * For {@code spark.sql.extensions}: adds {@code ALTER TABLE ... CREATE INDEX}, and lets a filter on
 * one Lance table prune another that it is joined to.
 */
public final class LanceSparkSessionExtensions
    extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    extensions.injectParser((session, parser) -> LanceParser.around(parser));
    extensions.injectPreCBORule(session -> new KeepJoinFilters());
    return BoxedUnit.UNIT;
  }
}
