package org.lance.spark.core.zone;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One column's zones, by fragment. Where a fragment has zones, they cover each of its live rows.
 * Where it has none, nothing is known about it.
 */
public record ColumnZones(Map<Integer, List<Zone>> byFragment) {
  public static final ColumnZones UNKNOWN = new ColumnZones(Map.of());

  public Optional<List<Zone>> of(FragmentInfo fragment) {
    return Optional.ofNullable(byFragment.get(fragment.id()));
  }

  public boolean covers(FragmentInfo fragment) {
    return byFragment.containsKey(fragment.id());
  }
}
