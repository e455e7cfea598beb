package org.lance.spark.catalyst;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Ascending$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;

/** Makes the orders that a plan sorts by. */
public final class SortOrders {
  private SortOrders() {}

  public static SortOrder ascending(Expression value) {
    return new SortOrder(
        value,
        Ascending$.MODULE$,
        Ascending$.MODULE$.defaultNullOrdering(),
        Scala.<Expression>list(List.of()));
  }
}
