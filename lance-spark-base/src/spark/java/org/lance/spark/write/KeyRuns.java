package org.lance.spark.write;

import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.Scala;

/** Notices where the partition key changes in a run of rows that is sorted by it. */
final class KeyRuns {
  private final UnsafeProjection keyOfRow;
  private @Nullable UnsafeRow current;

  KeyRuns(StructType schema, List<String> keyColumns) {
    this.keyOfRow =
        UnsafeProjection.create(
            Scala.<Expression>list(
                keyColumns.stream()
                    .map(
                        column ->
                            new BoundReference(
                                schema.fieldIndex(column), schema.apply(column).dataType(), true))
                    .toList()));
  }

  boolean startsRun(InternalRow row) {
    UnsafeRow key = keyOfRow.apply(row);
    if (key.equals(current)) {
      return false;
    }
    current = key.copy();
    return true;
  }
}
