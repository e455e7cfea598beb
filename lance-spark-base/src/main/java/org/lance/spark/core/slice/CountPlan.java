package org.lance.spark.core.slice;

import java.util.ArrayList;
import java.util.List;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.zone.ColumnZones;
import org.lance.spark.core.zone.RowRanges;
import org.lance.spark.core.zone.TableZones;

/**
 * Divides the slices of a filtered COUNT(*) into those whose rows all pass, and the rest.
 *
 * @param bounds a condition that every row of the rest meets. Lance skips a zone only by its
 *     values, so this keeps it out of the others
 */
public record CountPlan(List<FragmentSlices> passing, List<FragmentSlices> rest, Condition bounds) {
  /** A scan reads more slices than this as one range, which would count those between them too. */
  public static final int MAX_SLICES = 64;

  private static final int MAX_RANGES = 32;

  public static CountPlan of(Condition condition, List<FragmentSlices> slices, TableZones table) {
    SlicePlanner planner = new SlicePlanner(condition, table);
    List<FragmentSlices> passing = new ArrayList<>();
    List<FragmentSlices> rest = new ArrayList<>();
    boolean cutsAFragment = false;
    for (FragmentSlices given : slices) {
      RowRanges sure = planner.mustPass(given);
      FragmentSlices others = new FragmentSlices(given.fragment(), given.rows().minus(sure));
      if (sure.isEmpty() || others.rows().ranges().size() > MAX_SLICES) {
        rest.add(given);
        continue;
      }
      passing.add(new FragmentSlices(given.fragment(), sure));
      if (!others.rows().isEmpty()) {
        cutsAFragment = true;
        rest.add(others);
      }
    }
    return new CountPlan(
        passing,
        rest,
        !cutsAFragment
            ? Condition.TRUE
            : Condition.and(
                condition
                    .leaves()
                    .map(Condition.Leaf::column)
                    .distinct()
                    .map(column -> Condition.in(column, valuesIn(rest, table.zones(column))))
                    .toList()));
  }

  private static Domain valuesIn(List<FragmentSlices> slices, ColumnZones column) {
    List<Domain> values = new ArrayList<>();
    for (FragmentSlices some : slices) {
      if (!column.covers(some.fragment())) {
        return Domain.EVERYTHING;
      }
      column.of(some.fragment()).orElseThrow().stream()
          .filter(zone -> !some.rows().intersect(new RowRanges(List.of(zone.rows()))).isEmpty())
          .forEach(zone -> values.add(zone.values()));
    }
    Domain all = Domain.union(values);
    return all.ranges().size() <= MAX_RANGES ? all : Domain.EVERYTHING;
  }
}
