package org.lance.spark.write;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.convert.PartitionSpecs;
import org.lance.spark.convert.SortColumns;
import org.lance.spark.convert.SparkValues;
import org.lance.spark.core.partition.PartitionKey;
import org.lance.spark.core.partition.TableLayout;
import org.lance.spark.core.predicate.SortKey;

/** Detects where a run of rows ends: at another partition key, or at a row that is out of order. */
final class RunTracker {
  private final List<DataType> types;
  private final UnsafeProjection keyOfRow;
  private final @Nullable RowOrder order;
  private @Nullable UnsafeRow current;

  RunTracker(StructType schema, TableLayout layout) {
    this.types = PartitionSpecs.keyTypes(layout.spec(), schema);
    this.keyOfRow =
        UnsafeProjection.create(Scala.list(PartitionSpecs.keyExpressions(layout.spec(), schema)));
    this.order = layout.order().isEmpty() ? null : new RowOrder(schema, layout.order());
  }

  /** Must see every row, once. */
  boolean continuesRun(InternalRow row) {
    boolean isInOrder = order == null || order.follows(row);
    return isInOrder && current != null && (types.isEmpty() || keyOfRow.apply(row).equals(current));
  }

  void startRun(InternalRow row) {
    current = keyOfRow.apply(row).copy();
  }

  PartitionKey keyOfRun() {
    return SparkValues.toKey(requireNonNull(current), types);
  }

  /** Spark sorts the rows, but a stream's are cast afterwards, which can change their order. */
  private static final class RowOrder {
    private final Comparator<InternalRow> comparator;

    /** Each reuses one row, so they take turns to keep the one before. */
    private final List<UnsafeProjection> copiers;

    private int turn;
    private @Nullable InternalRow last;

    RowOrder(StructType schema, List<SortKey> order) {
      List<Expression> columns =
          order.stream().map(key -> SortColumns.bound(key.column(), schema)).toList();
      this.comparator =
          SortColumns.comparator(
              order,
              new StructType(
                  order.stream()
                      .map(key -> schema.apply(key.column()))
                      .toArray(StructField[]::new)));
      this.copiers =
          Stream.generate(() -> UnsafeProjection.create(Scala.list(columns))).limit(2).toList();
    }

    boolean follows(InternalRow row) {
      turn = 1 - turn;
      InternalRow before = last;
      last = copiers.get(turn).apply(row);
      return before == null || comparator.compare(before, last) <= 0;
    }
  }
}
