package org.lance.spark.core.zone;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.Range;

/**
 * One column's zones, by fragment id. If a fragment has zones, they cover all of its live rows. If
 * it has none, nothing is known about its values.
 */
public record ColumnZones(Map<Integer, List<Zone>> byFragment) {
  public static final ColumnZones UNKNOWN = new ColumnZones(Map.of());

  public Optional<List<Zone>> of(FragmentInfo fragment) {
    return Optional.ofNullable(byFragment.get(fragment.id()));
  }

  /** Returns a domain that contains all of a fragment's values. */
  public Domain valuesIn(FragmentInfo fragment) {
    return of(fragment)
        .map(
            zones ->
                zones.size() == 1
                    ? zones.get(0).values()
                    : Domain.union(zones.stream().map(Zone::values).toList()))
        .orElse(Domain.EVERYTHING);
  }

  public boolean covers(FragmentInfo fragment) {
    return byFragment.containsKey(fragment.id());
  }

  /**
   * Returns a superset of {@code wanted} that has at most {@code maxRanges} ranges and prunes about
   * the same zones. It replaces a long list of keys, against which each row and each zone would be
   * slow to test.
   */
  public Domain coarsen(Domain wanted, int maxRanges) {
    Domain ruledOut =
        Domain.union(
            byFragment.values().stream()
                .flatMap(List::stream)
                .map(Zone::values)
                .filter(values -> !wanted.overlaps(values))
                .toList());
    List<Range> gaps =
        ruledOut.complement().ranges().stream()
            .filter(gap -> wanted.overlaps(new Domain(List.of(gap), false)))
            .toList();
    int step = (gaps.size() + maxRanges - 1) / maxRanges;
    List<Range> spans = new ArrayList<>();
    for (int first = 0; first < gaps.size(); first += step) {
      spans.add(
          new Range(
              gaps.get(first).low(), gaps.get(Math.min(first + step, gaps.size()) - 1).high()));
    }
    return new Domain(spans, wanted.hasNull());
  }
}
