package org.lance.spark.read;

import static java.util.stream.Collectors.joining;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.internal.SQLConf;
import org.lance.spark.config.KeyLimit;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.partition.Partitioning;
import org.lance.spark.core.predicate.SortKey;

/**
 * How a scan's slices are arranged in splits, and what Spark may rely on.
 *
 * @param byKey whether to group the splits by partition key; Spark ignores keys unless V2 bucketing
 *     is enabled
 * @param order the order of each split's rows
 * @param whyUnordered for EXPLAIN; empty if there is an order, or the table declares none
 */
record SplitLayout(
    List<Split> splits,
    Partitioning partitioning,
    boolean byKey,
    KeyLimit keyLimit,
    List<SortKey> order,
    String whyUnordered) {
  Optional<PartitionSpec> reportedSpec() {
    return byKey && partitioning instanceof Partitioning.Keyed keyed
        ? Optional.of(keyed.spec())
        : Optional.empty();
  }

  /**
   * Returns the order with the plain key columns in it. Those are constant in a split, so they may
   * stand anywhere; a merge join wants them where the partitioning has them.
   */
  List<SortKey> reportedOrder() {
    Deque<SortKey> sorted = new ArrayDeque<>(order);
    Map<String, SortKey> reported = new LinkedHashMap<>();
    for (PartitionSpec.Field field :
        reportedSpec()
            .filter(spec -> !order.isEmpty())
            .orElse(PartitionSpec.UNPARTITIONED)
            .fields()) {
      if (!sorted.isEmpty() && sorted.getFirst().column().equals(field.column())) {
        reported.putIfAbsent(field.column(), sorted.removeFirst());
      } else if (field.isIdentity()) {
        reported.putIfAbsent(field.column(), SortKey.ascending(field.column()));
      }
    }
    sorted.forEach(key -> reported.putIfAbsent(key.column(), key));
    return List.copyOf(reported.values());
  }

  /** The layout as EXPLAIN shows it. */
  String describe() {
    return "partitioning: "
        + partitioning.describe()
        + (partitioning instanceof Partitioning.Keyed ? remarkOnKeys() : "")
        + (order.isEmpty()
            ? ""
            : order.stream().map(Object::toString).collect(joining(", ", ", order: (", ")")))
        + (whyUnordered.isEmpty() ? "" : ", order: not reported (" + whyUnordered + ")");
  }

  private String remarkOnKeys() {
    if (!byKey) {
      return " (joins still shuffle: " + SQLConf.V2_BUCKETING_ENABLED().key() + " is false)";
    }
    return keyLimit.fields() == 1 ? " (one field at most: " + keyLimit.reason() + ")" : "";
  }
}
