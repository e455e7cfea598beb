package org.lance.spark.core.partition;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Cut;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.Range;
import org.lance.spark.core.predicate.Value;
import org.lance.spark.core.zone.ColumnZones;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.FragmentLabel;
import org.lance.spark.core.zone.TableZones;

/**
 * Derives each fragment's partition key from its zones and its label. The declared partitioning
 * alone proves nothing, because any writer may append a fragment with mixed keys.
 */
public final class PartitionPlanner {
  private final PartitionSpec spec;
  private final TableZones table;
  private final Map<String, ColumnZones> zones = new HashMap<>();

  public PartitionPlanner(PartitionSpec spec, TableZones table) {
    this.spec = spec;
    this.table = table;
  }

  /** Returns the fragment's key, or empty unless it is proved that all its rows share one. */
  public Optional<PartitionKey> keyOf(FragmentInfo fragment) {
    List<@Nullable Value> values = new ArrayList<>();
    for (PartitionSpec.Field field : spec.fields()) {
      Domain domain = valuesOf(field, fragment);
      if (!isConstant(domain)) {
        return Optional.empty();
      }
      values.add(domain.hasNull() ? null : domain.ranges().get(0).low().value());
    }
    return Optional.of(new PartitionKey(values));
  }

  /**
   * Returns the key of each fragment. If a fragment has no provable key, declines with a reason
   * that names the fragment and the field.
   */
  Partitioning plan(List<FragmentInfo> fragments) {
    Map<Integer, PartitionKey> keys = new HashMap<>();
    fragments.forEach(fragment -> keyOf(fragment).ifPresent(key -> keys.put(fragment.id(), key)));
    for (PartitionSpec.Field field : spec.fields()) {
      for (FragmentInfo fragment : fragments) {
        if (!keys.containsKey(fragment.id()) && !isConstant(valuesOf(field, fragment))) {
          return new Partitioning.Declined(
              "fragment " + fragment.id() + " " + whatItLacks(field, fragment), true);
        }
      }
    }
    return new Partitioning.Keyed(spec, keys);
  }

  private String whatItLacks(PartitionSpec.Field field, FragmentInfo fragment) {
    if (field.isBucket()) {
      return "was not written by " + field;
    }
    return zonesOf(field).covers(fragment)
        ? "holds more than one value of " + field
        : "has no zonemap on " + field.column();
  }

  /** Returns a domain that contains the field's value for each row of the fragment. */
  private Domain valuesOf(PartitionSpec.Field field, FragmentInfo fragment) {
    if (field.transform() instanceof KeyTransform.Bucket declared) {
      return table.labelOf(fragment).buckets().stream()
          .filter(bucket -> bucket.column().equals(field.column()))
          .filter(bucket -> bucket.count() == declared.count())
          .map(FragmentLabel.Bucket::number)
          .findAny()
          .orElse(Domain.EVERYTHING);
    }
    Domain stored = zonesOf(field).valuesIn(fragment);
    if (!(field.transform() instanceof KeyTransform.Time time) || !stored.isBounded()) {
      return stored;
    }
    // A later time is never in an earlier period, so the ends of a range bound its periods.
    return new Domain(
        stored.ranges().stream()
            .map(range -> Range.closed(periodOf(range.low(), time), periodOf(range.high(), time)))
            .toList(),
        stored.hasNull());
  }

  private static Value periodOf(Cut bound, KeyTransform.Time time) {
    return new Value.IntegerValue(
        time.apply(((Value.IntegerValue) requireNonNull(bound.value())).value()));
  }

  private ColumnZones zonesOf(PartitionSpec.Field field) {
    return zones.computeIfAbsent(field.column(), column -> table.zones(ColumnPath.of(column)));
  }

  private static boolean isConstant(Domain domain) {
    return domain.hasNull()
        ? domain.ranges().isEmpty()
        : domain.ranges().size() == 1 && domain.ranges().get(0).point().isPresent();
  }
}
