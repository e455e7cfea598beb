package org.lance.spark.join.split;

import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.knn.collect.MatchPage;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.score.QueryBlock;

/** Makes pages of the groups' results, and searches locally for the queries that have none. */
final class MergedPages implements MatchPage.Source {
  private final QueryBlock queries;
  private final IntFunction<Optional<Neighbours>> resultOf;
  private final BiFunction<Integer, Integer, MatchPage.Source> searchRange;
  private MatchPage.Source searched = () -> null;
  private int next;

  /** Creates the pages of a block. {@code resultOf} is asked for the queries in order. */
  MergedPages(
      QueryBlock queries,
      IntFunction<Optional<Neighbours>> resultOf,
      BiFunction<Integer, Integer, MatchPage.Source> searchRange) {
    this.queries = queries;
    this.resultOf = resultOf;
    this.searchRange = searchRange;
  }

  @Override
  public @Nullable MatchPage next() {
    MatchPage page = searched.next();
    if (page != null || next == queries.size()) {
      return page;
    }
    int first = next;
    if (!isMissing(first)) {
      return new MatchPage(first, merge(), false);
    }
    while (next < queries.size() && (isMissing(next) || !queries.isPresent(next))) {
      next++;
    }
    searched = searchRange.apply(first, next);
    return searched.next();
  }

  private Neighbours merge() {
    Neighbours.Builder page = new Neighbours.Builder();
    for (;
        next < queries.size() && page.size() < PartialResults.MAX_ROWS_WITHIN && !isMissing(next);
        next++) {
      if (queries.isPresent(next)) {
        Neighbours found = resultOf.apply(next).orElseThrow();
        for (int rank = 0; rank < found.count(0); rank++) {
          page.add(found.key(0, rank), found.rowId(0, rank));
        }
      }
      page.endQuery();
    }
    return page.build();
  }

  private boolean isMissing(int query) {
    return queries.isPresent(query) && resultOf.apply(query).isEmpty();
  }
}
