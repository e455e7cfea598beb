package org.lance.spark.read.rule;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Scala;

/**
 * Lets an equality on a CHAR column be pushed down. Spark compares the padded column, which no
 * source is offered. This rule compares the stored column with each string that pads to the
 * literal, since another program may have stored values without their padding.
 */
public final class UnpadCharFilters extends Rule<LogicalPlan> {
  /** Each space of padding is one more string to compare with. */
  private static final int MAX_PADDING = 255;

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.transformUp(
        Scala.rewrite(
            node ->
                node instanceof Filter filter && LanceTableHandle.of(filter.child()).isPresent()
                    ? new Filter(
                        filter.condition().transformUp(Scala.rewrite(UnpadCharFilters::unpad)),
                        filter.child())
                    : node));
  }

  private static Expression unpad(Expression test) {
    if (!(test instanceof EqualTo || test instanceof In)) {
      return test;
    }
    List<Expression> operands = Scala.toJava(test.children());
    if (!(operands.get(0) instanceof StaticInvoke padded)
        || !padded.functionName().equals("readSidePadding")
        || !padded.dataType().equals(DataTypes.StringType)
        || !(padded.arguments().last() instanceof Literal length)) {
      return test;
    }
    List<Expression> stored = new ArrayList<>();
    for (Expression operand : operands.subList(1, operands.size())) {
      if (!(operand instanceof Literal literal
          && literal.value() instanceof UTF8String text
          && length.value().equals(text.numChars())
          && text.numChars() - text.trimRight().numChars() <= MAX_PADDING)) {
        return test;
      }
      for (int kept = text.trimRight().numChars(); kept <= text.numChars(); kept++) {
        stored.add(new Literal(text.substring(0, kept), DataTypes.StringType));
      }
    }
    return new In(padded.arguments().head(), Scala.list(stored));
  }
}
