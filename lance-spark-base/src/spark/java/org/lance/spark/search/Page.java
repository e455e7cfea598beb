package org.lance.spark.search;

import java.io.Serializable;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.store.text.Hit;

/**
 * Which of the ranked rows a search returns.
 *
 * @param candidates the rows that each side of the search finds
 * @param rrfK a row's relevance is the sum, over the sides, of 1 / (its rank from 0 + this)
 */
record Page(int offset, int k, int candidates, double rrfK) implements Serializable {
  /** A row of the result. It lacks the value of a side that did not find it. */
  record Result(long rowId, @Nullable Float distance, @Nullable Float score, double relevance)
      implements Serializable {}

  /** Ranks the rows of both sides, each given best first. A search of one side has no others. */
  List<Result> of(List<Hit> nearest, List<Hit> bestScored) {
    Map<Long, Result> rows = new LinkedHashMap<>();
    for (int rank = 0; rank < nearest.size(); rank++) {
      Hit hit = nearest.get(rank);
      rows.put(hit.rowId(), new Result(hit.rowId(), hit.value(), null, 1 / (rank + rrfK)));
    }
    for (int rank = 0; rank < bestScored.size(); rank++) {
      Hit hit = bestScored.get(rank);
      rows.merge(
          hit.rowId(),
          new Result(hit.rowId(), null, hit.value(), 1 / (rank + rrfK)),
          (near, scored) ->
              new Result(
                  near.rowId, near.distance, scored.score, near.relevance + scored.relevance));
    }
    return rows.values().stream()
        .sorted(Comparator.comparingDouble(row -> -row.relevance))
        .skip(offset)
        .limit(k)
        .toList();
  }

  /** The page as EXPLAIN shows it. */
  @Override
  public String toString() {
    return "k: "
        + k
        + (offset == 0 ? "" : ", offset: " + offset)
        + (candidates == offset + k ? "" : ", candidates: " + candidates);
  }
}
