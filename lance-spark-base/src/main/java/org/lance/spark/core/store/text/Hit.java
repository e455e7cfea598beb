package org.lance.spark.core.store.text;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A row that a search has found, with its score or its distance. */
public record Hit(long rowId, float value) implements Serializable {
  public static final Comparator<Hit> LOWEST_FIRST =
      Comparator.comparingDouble(Hit::value).thenComparingLong(Hit::rowId);
  public static final Comparator<Hit> HIGHEST_FIRST =
      Comparator.<Hit>comparingDouble(hit -> -hit.value).thenComparingLong(Hit::rowId);

  /** Returns the first k rows in an order. A row that is found twice keeps its better value. */
  public static List<Hit> best(Stream<Hit> hits, Comparator<Hit> order, int k) {
    Set<Long> seen = new HashSet<>();
    List<Hit> best = new ArrayList<>();
    for (Hit hit : hits.sorted(order).toList()) {
      if (best.size() < k && seen.add(hit.rowId)) {
        best.add(hit);
      }
    }
    return best;
  }

  public static long[] idsOf(List<Hit> hits) {
    return hits.stream().mapToLong(Hit::rowId).toArray();
  }
}
