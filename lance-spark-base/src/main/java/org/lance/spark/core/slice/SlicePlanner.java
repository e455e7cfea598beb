package org.lance.spark.core.slice;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.zone.ColumnZones;
import org.lance.spark.core.zone.RowRange;
import org.lance.spark.core.zone.RowRanges;
import org.lance.spark.core.zone.TableZones;
import org.lance.spark.core.zone.Zone;

/**
 * Finds the rows that may pass a condition.
 *
 * <p>Why no row is lost: each leaf yields a superset of the rows that pass it, because a zone's
 * domain holds all of its values and a fragment without zones is kept whole. The intersection and
 * the union of supersets are supersets, and a condition has no NOT to turn them round.
 */
public final class SlicePlanner {
  private final Map<ColumnPath, ColumnZones> zones = new LinkedHashMap<>();

  private SlicePlanner(Condition condition, TableZones table) {
    condition.leaves().forEach(leaf -> zones.computeIfAbsent(leaf.column(), table::zones));
  }

  public static SlicePlan plan(Condition condition, TableZones table) {
    SlicePlan all = SlicePlan.everything(table.fragments(), "no filter was pushed");
    if (condition.equals(Condition.TRUE)) {
      return all;
    }
    SlicePlanner planner = new SlicePlanner(condition, table);
    List<FragmentSlices> kept = new ArrayList<>();
    for (FragmentSlices whole : all.slices()) {
      RowRanges rows = planner.mayPass(condition, whole);
      if (!rows.isEmpty()) {
        kept.add(new FragmentSlices(whole.fragment(), rows));
      }
    }
    String notPruned = kept.equals(all.slices()) ? planner.whyNothingIsPruned() : "";
    return new SlicePlan(List.copyOf(kept), all.storedFragments(), all.storedRows(), notPruned);
  }

  private RowRanges mayPass(Condition condition, FragmentSlices whole) {
    if (condition instanceof Condition.And and) {
      RowRanges rows = whole.rows();
      for (Condition term : and.terms()) {
        rows = rows.intersect(mayPass(term, whole));
      }
      return rows;
    }
    if (condition instanceof Condition.Or or) {
      RowRanges rows = RowRanges.NONE;
      for (Condition term : or.terms()) {
        rows = rows.union(mayPass(term, whole));
      }
      return rows;
    }
    if (condition instanceof Condition.In in) {
      return requireNonNull(zones.get(in.column()))
          .of(whole.fragment())
          .map(known -> overlapping(known, in.domain(), whole.rows()))
          .orElse(whole.rows());
    }
    return whole.rows();
  }

  private static RowRanges overlapping(List<Zone> zones, Domain wanted, RowRanges allRows) {
    List<RowRange> matching = new ArrayList<>();
    for (Zone zone : zones) {
      if (wanted.overlaps(zone.values())) {
        matching.add(zone.rows());
      }
    }
    // The gaps between zones hold only deleted rows; keeping them keeps the fragment in one piece.
    return matching.size() == zones.size() ? allRows : new RowRanges(matching);
  }

  private String whyNothingIsPruned() {
    String unmapped =
        zones.entrySet().stream()
            .filter(entry -> entry.getValue().byFragment().isEmpty())
            .map(entry -> entry.getKey().toString())
            .collect(joining(", "));
    return unmapped.isEmpty() ? "every zone may match" : "no usable zonemap on " + unmapped;
  }
}
