package org.lance.spark.stream;

import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Scala;

/**
 * Gives a stream's CHAR and VARCHAR columns the type STRING. Spark does so for a batch read, but
 * for a stream it forgets to, and then fails.
 */
public final class ReplaceStreamChars extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.resolveOperators(
        Scala.rewrite(
            node ->
                node instanceof StreamingRelationV2 stream
                        && stream.table() instanceof LanceTableHandle
                    ? node.mapExpressions(ReplaceStreamChars::asString)
                    : node));
  }

  private static Expression asString(Expression expression) {
    return expression instanceof Attribute column
        ? column.withDataType(CharVarcharUtils.replaceCharVarcharWithString(column.dataType()))
        : expression;
  }
}
