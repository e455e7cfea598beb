package org.lance.spark.catalyst;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;

/** Makes Catalyst's aliases, whose constructor has no default arguments in Java. */
public final class Aliases {
  private Aliases() {}

  /** Makes a new column. */
  public static Alias named(Expression value, String name) {
    return of(value, name, NamedExpression.newExprId(), List.of());
  }

  /** Gives a value the name and the qualifier of a column. */
  public static Alias inPlaceOf(Attribute original, Expression value, ExprId id) {
    return of(value, original.name(), id, Scala.toJava(original.qualifier()));
  }

  private static Alias of(Expression value, String name, ExprId id, List<String> qualifier) {
    return new Alias(
        value, name, id, Scala.list(qualifier), scala.Option.empty(), Scala.list(List.of()));
  }
}
