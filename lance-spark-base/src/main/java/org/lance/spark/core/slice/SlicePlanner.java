package org.lance.spark.core.slice;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.lance.spark.core.predicate.Buckets;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.zone.ColumnZones;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowRange;
import org.lance.spark.core.zone.RowRanges;
import org.lance.spark.core.zone.TableZones;
import org.lance.spark.core.zone.Zone;

/**
 * Finds the rows that may pass a condition.
 *
 * <p>Why no row is lost: each leaf yields a superset of the rows that pass it, because a zone's
 * domain contains all of its values and a fragment without zones is kept whole. The intersection
 * and the union of supersets are supersets, and a condition has no NOT to invert them.
 */
public final class SlicePlanner {
  private final Map<ColumnPath, ColumnZones> zones = new LinkedHashMap<>();

  private final Condition condition;
  private final TableZones table;

  private final IdentityHashMap<Condition.In, Domain> complements = new IdentityHashMap<>();

  /** The buckets that each leaf's values are in, by their count. */
  private final IdentityHashMap<Condition.In, Map<Integer, Domain>> buckets =
      new IdentityHashMap<>();

  public SlicePlanner(Condition condition, TableZones table) {
    this.condition = condition;
    this.table = table;
    condition.leaves().forEach(leaf -> zones.computeIfAbsent(leaf.column(), table::zones));
  }

  public static SlicePlan plan(Condition condition, TableZones table) {
    if (condition.equals(Condition.TRUE)) {
      return SlicePlan.unpruned(table.fragments(), "no filter was pushed");
    }
    SlicePlanner planner = new SlicePlanner(condition, table);
    SlicePlan all = SlicePlan.unpruned(table.fragments(), planner.whyNothingIsPruned());
    return all.narrowedTo(planner.narrow(all.slices()));
  }

  /** Returns a condition without the conjuncts that the planned fragments pass in every row. */
  public static Condition unproved(Condition condition, SlicePlan plan, TableZones table) {
    List<FragmentInfo> fragments = plan.slices().stream().map(FragmentSlices::fragment).toList();
    List<Condition> terms =
        condition instanceof Condition.And and ? and.terms() : List.of(condition);
    return Condition.and(
        terms.stream()
            .filter(term -> !fragments.stream().allMatch(new SlicePlanner(term, table)::allPass))
            .toList());
  }

  /** Narrows slices to the rows that may pass the condition. */
  public List<FragmentSlices> narrow(List<FragmentSlices> slices) {
    List<FragmentSlices> kept = new ArrayList<>();
    for (FragmentSlices given : slices) {
      RowRanges rows = mayPass(condition, given).intersect(given.rows());
      if (!rows.isEmpty()) {
        kept.add(new FragmentSlices(given.fragment(), rows));
      }
    }
    return kept;
  }

  /** Whether the zones prove that every live row of the fragment passes. */
  public boolean allPass(FragmentInfo fragment) {
    return mustPass(FragmentSlices.whole(fragment)).equals(fragment.allRows());
  }

  /** Returns those of the rows of which the zones prove that every live one passes. */
  public RowRanges mustPass(FragmentSlices given) {
    return mustPass(condition, given);
  }

  private RowRanges mustPass(Condition part, FragmentSlices given) {
    if (part instanceof Condition.And and) {
      return and.terms().stream()
          .map(term -> mustPass(term, given))
          .reduce(given.rows(), RowRanges::intersect);
    }
    if (part instanceof Condition.Or or) {
      return new RowRanges(
          or.terms().stream().flatMap(term -> mustPass(term, given).ranges().stream()).toList());
    }
    return part instanceof Condition.In in
        ? given
            .rows()
            .minus(
                mayHold(
                    in.column(),
                    complements.computeIfAbsent(in, leaf -> leaf.domain().complement()),
                    given))
        : new RowRanges(List.of());
  }

  private RowRanges mayPass(Condition part, FragmentSlices given) {
    if (part instanceof Condition.And and) {
      RowRanges rows = given.rows();
      for (Condition term : and.terms()) {
        rows = rows.intersect(mayPass(term, given));
      }
      return rows;
    }
    if (part instanceof Condition.Or or) {
      return new RowRanges(
          or.terms().stream().flatMap(term -> mayPass(term, given).ranges().stream()).toList());
    }
    if (part instanceof Condition.In in) {
      return isInOtherBucket(in, given.fragment())
          ? new RowRanges(List.of())
          : mayHold(in.column(), in.domain(), given);
    }
    return given.rows();
  }

  private RowRanges mayHold(ColumnPath column, Domain wanted, FragmentSlices given) {
    return requireNonNull(zones.get(column))
        .of(given.fragment())
        .map(known -> overlapping(known, wanted, given.rows()))
        .orElse(given.rows());
  }

  private boolean isInOtherBucket(Condition.In in, FragmentInfo fragment) {
    return table.labelOf(fragment).buckets().stream()
        .filter(bucket -> ColumnPath.of(bucket.column()).equals(in.column()))
        .anyMatch(
            bucket ->
                !buckets
                    .computeIfAbsent(in, leaf -> new HashMap<>())
                    .computeIfAbsent(bucket.count(), count -> Buckets.of(count, in.domain()))
                    .overlaps(bucket.number()));
  }

  private static RowRanges overlapping(List<Zone> zones, Domain wanted, RowRanges allRows) {
    List<RowRange> matching = new ArrayList<>();
    for (Zone zone : zones) {
      if (wanted.overlaps(zone.values())) {
        matching.add(zone.rows());
      }
    }
    // If all zones match, keep the gaps between them too. The gaps contain only deleted rows, and
    // keeping them leaves the fragment in one slice.
    return matching.size() == zones.size() ? allRows : new RowRanges(matching);
  }

  private String whyNothingIsPruned() {
    String withoutZonemap =
        zones.entrySet().stream()
            .filter(entry -> entry.getValue().byFragment().isEmpty())
            .map(entry -> entry.getKey().toString())
            .collect(joining(", "));
    return withoutZonemap.isEmpty()
        ? "every zone may match"
        : "no usable zonemap on " + withoutZonemap;
  }
}
