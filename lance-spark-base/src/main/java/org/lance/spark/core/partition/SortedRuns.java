package org.lance.spark.core.partition;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.predicate.Value;
import org.lance.spark.core.zone.ColumnZones;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.TableZones;

/** Finds how far some fragments are in one order, from their labels and their zones. */
public record SortedRuns(List<SortKey> order, TableZones table) {
  /** Returns the longest start of the order that each of the fragments is proved to be in. */
  public List<SortKey> provedFor(List<FragmentInfo> fragments) {
    int length = order.size();
    for (FragmentInfo fragment : fragments) {
      while (length > 0 && !startsWith(table.labelOf(fragment).order(), length)) {
        length--;
      }
    }
    return List.copyOf(order.subList(0, length));
  }

  /**
   * Arranges sorted fragments in as few runs as their zones allow. A run is sorted when its
   * fragments are read one after another.
   */
  public List<List<FragmentInfo>> of(List<FragmentInfo> fragments) {
    if (fragments.size() == 1) {
      return List.of(fragments);
    }
    SortKey key = order.get(0);
    ColumnZones zones = table.zones(ColumnPath.of(key.column()));
    List<List<FragmentInfo>> runs = new ArrayList<>();
    List<Span> spans = new ArrayList<>();
    for (FragmentInfo fragment : fragments) {
      Domain values = zones.valuesIn(fragment);
      if (values.isBounded()) {
        spans.add(new Span(List.of(fragment), key.firstIn(values), key.lastIn(values)));
      } else {
        runs.add(List.of(fragment));
      }
    }
    Comparator<Span> byLast = Comparator.comparing(Span::last, key.comparator());
    spans.sort(Comparator.comparing(Span::first, key.comparator()).thenComparing(byLast));
    PriorityQueue<Span> open = new PriorityQueue<>(byLast);
    for (Span next : spans) {
      List<FragmentInfo> run =
          !open.isEmpty() && precedes(open.element(), next)
              ? open.remove().fragments()
              : new ArrayList<>();
      run.addAll(next.fragments());
      open.add(new Span(run, next.first(), next.last()));
    }
    open.forEach(span -> runs.add(span.fragments()));
    return runs;
  }

  /** Fragments, with the bounds of the last one's first sort column. */
  private record Span(List<FragmentInfo> fragments, @Nullable Value first, @Nullable Value last) {}

  /** Rows that are equal in the first column may be out of order in the second. */
  private boolean precedes(Span earlier, Span later) {
    int sign = order.get(0).comparator().compare(earlier.last(), later.first());
    return sign < 0 || (sign == 0 && order.size() == 1);
  }

  private boolean startsWith(List<SortKey> stored, int length) {
    return stored.size() >= length && stored.subList(0, length).equals(order.subList(0, length));
  }
}
