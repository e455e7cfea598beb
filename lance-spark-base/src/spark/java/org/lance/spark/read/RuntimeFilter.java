package org.lance.spark.read;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.lance.spark.convert.Conditions;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SlicePlanner;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.schema.FilterText;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.zone.SnapshotZones;

/**
 * Narrows a scan to the zones that may contain a join's keys. The join itself drops the remaining
 * rows that do not match.
 */
final class RuntimeFilter {
  private static final int MAX_RANGES = 32;

  private RuntimeFilter() {}

  /**
   * Returns the narrowed splits. A split may shrink or be dropped, but splits are never regrouped,
   * since Spark has already planned on their number and their partition keys.
   */
  static List<Split> apply(List<Predicate> keys, ScanPlan scan, List<Split> splits) {
    try (Snapshot snapshot = scan.rows().snapshot().open()) {
      SnapshotZones zones = new SnapshotZones(snapshot);
      Conditions conditions = new Conditions(snapshot.schema());
      List<Condition> terms =
          keys.stream().map(key -> conditions.translate(key).condition()).toList();
      SlicePlanner planner = new SlicePlanner(Condition.and(terms), zones);
      RowFilter coarse = coarse(terms, zones, snapshot, scan.indexesAllowed());
      List<Split> narrowed = new ArrayList<>();
      for (Split split : splits) {
        List<FragmentSlices> kept = planner.narrow(split.slices());
        if (!kept.isEmpty()) {
          boolean dropsOnlyFragments = Set.copyOf(split.slices()).containsAll(kept);
          narrowed.add(split.narrowed(kept, dropsOnlyFragments ? RowFilter.NONE : coarse));
        }
      }
      return narrowed;
    }
  }

  /**
   * Returns a filter of a few ranges around the join's keys. Lance skips zones inside a fragment
   * only if the scan's filter rules them out.
   */
  private static RowFilter coarse(
      List<Condition> terms, SnapshotZones zones, Snapshot snapshot, boolean indexesAllowed) {
    Condition coarse =
        Condition.and(
            terms.stream()
                .map(
                    term ->
                        term instanceof Condition.In in
                            ? Condition.in(
                                in.column(),
                                zones.zones(in.column()).coarsen(in.domain(), MAX_RANGES))
                            : Condition.TRUE)
                .toList());
    return FilterText.of(coarse, snapshot.schema()).isPresent()
        ? RowFilter.of(coarse, snapshot, indexesAllowed)
        : RowFilter.NONE;
  }
}
