package org.lance.spark.core.partition;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.predicate.Value;

/** The values of the key columns in one fragment. NULL is a value. */
public record PartitionKey(List<@Nullable Value> values) implements Serializable {
  public PartitionKey {
    values = Collections.unmodifiableList(new ArrayList<>(values));
  }
}
