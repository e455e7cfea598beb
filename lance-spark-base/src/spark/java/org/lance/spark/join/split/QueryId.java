package org.lance.spark.join.split;

import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Size;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.lance.spark.catalyst.Aliases;
import org.lance.spark.catalyst.Scala;

/**
 * A 128-bit hash of a query's vector, which pairs results with left rows. A position or a counter
 * would change when a lost task is run again, and yields its rows in another order.
 */
record QueryId(long high, long low) implements Comparable<QueryId> {
  static List<Alias> of(Expression vector) {
    // Spark's hash skips NULL elements, so the length goes in too.
    scala.collection.immutable.List<Expression> parts =
        Scala.list(List.of(vector, new Size(vector, true)));
    return List.of(
        Aliases.named(new XxHash64(parts, 1), "query_high"),
        Aliases.named(new XxHash64(parts, 2), "query_low"));
  }

  static QueryId at(InternalRow row, int ordinal) {
    return new QueryId(row.getLong(ordinal), row.getLong(ordinal + 1));
  }

  @Override
  public int compareTo(QueryId other) {
    return high != other.high ? Long.compare(high, other.high) : Long.compare(low, other.low);
  }
}
