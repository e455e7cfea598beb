package org.lance.spark.core.partition;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.Value;

/** The values of the key columns in one fragment. NULL is a value. */
public record PartitionKey(List<@Nullable Value> values) implements Serializable {
  public PartitionKey {
    values = Collections.unmodifiableList(new ArrayList<>(values));
  }

  /** The rows that have this key in the given columns. */
  public Condition asCondition(List<String> columns) {
    return Condition.and(
        IntStream.range(0, columns.size())
            .mapToObj(
                i -> {
                  Value value = values.get(i);
                  return Condition.in(
                      ColumnPath.of(columns.get(i)),
                      value == null ? Domain.ONLY_NULL : Domain.of(List.of(value)));
                })
            .toList());
  }
}
