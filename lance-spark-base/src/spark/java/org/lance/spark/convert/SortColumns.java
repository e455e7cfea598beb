package org.lance.spark.convert;

import java.util.Comparator;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Ascending$;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Descending$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.NullsLast$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.codegen.LazilyGeneratedOrdering;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NullOrdering;
import org.apache.spark.sql.connector.expressions.SortDirection;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.core.predicate.SortKey;

/** Converts {@link SortKey}s to Spark's forms of an order. */
public final class SortColumns {
  private SortColumns() {}

  public static org.apache.spark.sql.connector.expressions.SortOrder toSpark(SortKey key) {
    return Expressions.sort(
        Expressions.column(ColumnNames.quoted(key.column())),
        key.ascending() ? SortDirection.ASCENDING : SortDirection.DESCENDING,
        key.nullsFirst() ? NullOrdering.NULLS_FIRST : NullOrdering.NULLS_LAST);
  }

  public static Column toColumn(SortKey key, Dataset<Row> rows) {
    Column column = rows.col(ColumnNames.quoted(key.column()));
    if (key.ascending()) {
      return key.nullsFirst() ? column.asc_nulls_first() : column.asc_nulls_last();
    }
    return key.nullsFirst() ? column.desc_nulls_first() : column.desc_nulls_last();
  }

  /** Compares rows of a schema as Spark does. Lance orders zeros and NaNs differently. */
  public static Comparator<InternalRow> comparator(List<SortKey> order, StructType schema) {
    return new LazilyGeneratedOrdering(
        Scala.list(
            order.stream()
                .map(
                    key ->
                        new SortOrder(
                            bound(key.column(), schema),
                            key.ascending() ? Ascending$.MODULE$ : Descending$.MODULE$,
                            key.nullsFirst() ? NullsFirst$.MODULE$ : NullsLast$.MODULE$,
                            Scala.list(List.of())))
                .toList()));
  }

  /** Returns what reads a column from a row of a schema. */
  public static Expression bound(String column, StructType schema) {
    return new BoundReference(schema.fieldIndex(column), schema.apply(column).dataType(), true);
  }
}
