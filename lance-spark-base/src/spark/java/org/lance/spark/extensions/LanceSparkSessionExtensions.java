package org.lance.spark.extensions;

import org.apache.spark.sql.SparkSessionExtensions;
import org.lance.spark.command.LanceParser;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** For {@code spark.sql.extensions}: adds {@code ALTER TABLE ... CREATE INDEX}. */
public final class LanceSparkSessionExtensions
    extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    extensions.injectParser((session, parser) -> LanceParser.around(parser));
    return BoxedUnit.UNIT;
  }
}
