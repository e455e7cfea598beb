package org.lance.spark.catalyst;

import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;

/** Makes resolved casts. */
public final class Casts {
  private Casts() {}

  /** Returns the value itself if it has the type already, whatever may be NULL in it. */
  public static Expression to(DataType type, Expression value) {
    return value.dataType().sameType(type)
        ? value
        : new Cast(value, type, scala.Option.apply(SQLConf.get().sessionLocalTimeZone()));
  }
}
