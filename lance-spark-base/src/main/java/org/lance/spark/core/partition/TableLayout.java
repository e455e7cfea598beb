package org.lance.spark.core.partition;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.predicate.Value;
import org.lance.spark.core.zone.FragmentLabel;

/**
 * How a table's rows are arranged: one partition key to a fragment, and sorted within it.
 *
 * @param order empty if the table is not sorted
 */
public record TableLayout(PartitionSpec spec, List<SortKey> order) implements Serializable {
  public static final TableLayout NONE = new TableLayout(PartitionSpec.UNPARTITIONED, List.of());

  /** Whether a fragment needs a {@link FragmentLabel} to prove that it has this layout. */
  public boolean needsLabels() {
    return !order.isEmpty() || spec.fields().stream().anyMatch(PartitionSpec.Field::isBucket);
  }

  /** Returns the label of a fragment that has this layout, and this key. */
  public FragmentLabel labelFor(PartitionKey key) {
    List<FragmentLabel.Bucket> buckets = new ArrayList<>();
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionSpec.Field field = spec.fields().get(i);
      Value number = key.values().get(i);
      if (field.transform() instanceof KeyTransform.Bucket bucket) {
        buckets.add(
            new FragmentLabel.Bucket(
                field.column(),
                bucket.count(),
                number == null ? Domain.ONLY_NULL : Domain.of(List.of(number))));
      }
    }
    return new FragmentLabel(buckets, order);
  }
}
