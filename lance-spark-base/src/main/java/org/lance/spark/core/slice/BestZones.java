package org.lance.spark.core.slice;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.predicate.Value;
import org.lance.spark.core.zone.ColumnZones;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowRange;
import org.lance.spark.core.zone.RowRanges;
import org.lance.spark.core.zone.TableZones;
import org.lance.spark.core.zone.Zone;

/**
 * Plans the search for the first rows in an order, from the zones of its first column.
 *
 * <p>Each round reads the rows up to some value. If it finds enough, no other row can win, since
 * all others come after that value. Otherwise a later round goes further.
 */
public final class BestZones {
  private static final int GROWTH = 4;

  /** A round that fails is wasted, so none reads more than this share of the rows. */
  private static final int MAX_SHARE = 4;

  /** The rows of some slices that meet a bound on the first sort column. */
  public record Round(Condition bound, List<FragmentSlices> slices) {}

  private final List<SortKey> order;
  private final SortKey key;
  private final TableZones table;
  private final List<FragmentSlices> mapped = new ArrayList<>();
  private final List<FragmentSlices> unmapped = new ArrayList<>();
  private final List<Candidate> bestFirst = new ArrayList<>();

  private record Candidate(FragmentSlices rows, @Nullable Value first) {}

  public BestZones(List<SortKey> order, List<FragmentSlices> slices, TableZones table) {
    this.order = order;
    this.key = order.get(0);
    this.table = table;
    ColumnZones column = table.zones(ColumnPath.of(key.column()));
    for (FragmentSlices given : slices) {
      if (!column.valuesIn(given.fragment()).isBounded()) {
        unmapped.add(given);
        continue;
      }
      mapped.add(given);
      for (Zone zone : column.of(given.fragment()).orElseThrow()) {
        RowRanges rows = given.rows().intersect(new RowRanges(List.of(zone.rows())));
        if (!rows.isEmpty()) {
          bestFirst.add(
              new Candidate(
                  new FragmentSlices(given.fragment(), rows), key.firstIn(zone.values())));
        }
      }
    }
    bestFirst.sort(Comparator.comparing(Candidate::first, key.comparator()));
  }

  /** The slices with no zones, which must be read whatever the rounds find. */
  public List<FragmentSlices> unmapped() {
    return unmapped;
  }

  /** Returns the rounds, each of which replaces those before it. The last reads every zone. */
  public Iterator<Round> rounds() {
    long most = rowsOf(mapped) / MAX_SHARE;
    return Stream.concat(
            IntStream.iterate(2, zones -> zones < bestFirst.size(), zones -> zones * GROWTH)
                .mapToObj(this::round)
                .takeWhile(round -> rowsOf(round.slices()) <= most),
            Stream.of(new Round(Condition.TRUE, mapped)))
        .iterator();
  }

  private Round round(int zones) {
    Value last = bestFirst.get(zones - 1).first();
    // Any rows that tie for the first place will do, so the other zones that have such rows can
    // wait.
    if (order.size() == 1
        && Objects.equals(bestFirst.get(zones).first(), bestFirst.get(0).first())) {
      Domain first = last == null ? Domain.ONLY_NULL : Domain.of(List.of(last));
      return new Round(Condition.in(ColumnPath.of(key.column()), first), firstSlices(zones));
    }
    // The round ends where the next zone begins, unless that ties with these.
    Condition bound =
        bestFirst.stream()
            .skip(zones)
            .filter(zone -> !Objects.equals(zone.first(), last))
            .findFirst()
            .map(next -> Condition.in(ColumnPath.of(key.column()), key.before(next.first())))
            .orElse(Condition.TRUE);
    return new Round(bound, new SlicePlanner(bound, table).narrow(mapped));
  }

  private List<FragmentSlices> firstSlices(int zones) {
    Map<FragmentInfo, List<RowRange>> ranges = new LinkedHashMap<>();
    for (Candidate zone : bestFirst.subList(0, zones)) {
      ranges
          .computeIfAbsent(zone.rows().fragment(), fragment -> new ArrayList<>())
          .addAll(zone.rows().rows().ranges());
    }
    return ranges.entrySet().stream()
        .map(entry -> new FragmentSlices(entry.getKey(), new RowRanges(entry.getValue())))
        .toList();
  }

  private static long rowsOf(List<FragmentSlices> slices) {
    return slices.stream().mapToLong(some -> some.rows().rowCount()).sum();
  }
}
