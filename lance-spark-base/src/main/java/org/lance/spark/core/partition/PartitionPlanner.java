package org.lance.spark.core.partition;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.Value;
import org.lance.spark.core.zone.ColumnZones;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.TableZones;
import org.lance.spark.core.zone.Zone;

/**
 * Reads each fragment's key out of the zonemaps. The declaration alone proves nothing, because any
 * writer may append a fragment of mixed keys.
 */
final class PartitionPlanner {
  private PartitionPlanner() {}

  /** The keys of the given fragments in the given columns, or the first column that has none. */
  static Partitioning plan(List<String> columns, List<FragmentInfo> fragments, TableZones table) {
    Map<Integer, List<@Nullable Value>> values = new HashMap<>();
    for (String column : columns) {
      ColumnZones zones = table.zones(ColumnPath.of(column));
      for (FragmentInfo fragment : fragments) {
        Optional<List<Zone>> known = zones.of(fragment);
        if (known.isEmpty()) {
          return declined("fragment %d has no zonemap on %s", fragment, column);
        }
        Domain held = Domain.union(known.get().stream().map(Zone::values).distinct().toList());
        Optional<Value> only =
            held.ranges().size() == 1 && !held.hasNull()
                ? held.ranges().get(0).point()
                : Optional.empty();
        if (only.isEmpty() && !held.equals(Domain.ONLY_NULL)) {
          return declined("fragment %d holds more than one value of %s", fragment, column);
        }
        values.computeIfAbsent(fragment.id(), id -> new ArrayList<>()).add(only.orElse(null));
      }
    }
    Map<Integer, PartitionKey> keys = new HashMap<>();
    values.forEach((fragment, key) -> keys.put(fragment, new PartitionKey(key)));
    return new Partitioning.Keyed(columns, keys);
  }

  private static Partitioning declined(String reason, FragmentInfo fragment, String column) {
    return new Partitioning.Declined(
        String.format(Locale.ROOT, reason, fragment.id(), column), true);
  }
}
