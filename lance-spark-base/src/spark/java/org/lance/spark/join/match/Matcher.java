package org.lance.spark.join.match;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.knn.collect.Collector;
import org.lance.spark.core.knn.collect.MatchPage;
import org.lance.spark.core.knn.collect.NearestK;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.collect.WithinPages;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.knn.search.NearestSearch;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.vector.KeySearch;
import org.lance.spark.join.split.PartialResults;
import org.lance.spark.join.task.SearchTask;

/** Finds the matches of one block of left rows after another. */
public final class Matcher {
  /**
   * What a join asks of its matches.
   *
   * @param k of the result. The request's is larger if keys may leave rows out
   * @param untuned the parameters before any probes were chosen by measuring
   * @param keys over the left rows as they are buffered, and over the table's columns
   */
  public record Rules(
      int k,
      SearchRequest request,
      SearchParameters untuned,
      List<JoinKey> keys,
      List<Attribute> leftSchema,
      List<Attribute> stored) {}

  private final Rules rules;
  private final SearchTask task;
  private final MemoryBudget budget;
  private final @Nullable MatchingKeys matching;
  private final @Nullable DifferingKeys differing;

  public Matcher(Rules rules, SearchTask task, MemoryBudget budget) {
    this.rules = rules;
    this.task = task;
    this.budget = budget;
    List<JoinKey> equal = rules.keys.stream().filter(JoinKey::isMatching).toList();
    List<JoinKey> others = rules.keys.stream().filter(key -> !key.isMatching()).toList();
    this.matching =
        equal.isEmpty()
            ? null
            : new MatchingKeys(equal, rules.leftSchema, columnsOf(equal), task.table().snapshot());
    this.differing =
        others.isEmpty()
            ? null
            : new DifferingKeys(others, rules.leftSchema, columnsOf(others), task, budget);
  }

  public MatchPage.Source search(List<UnsafeRow> rows, QueryBlock queries) {
    SearchRequest request = rules.request;
    return request.limit().keepsAll()
        ? allWithin(
            rows,
            new WithinPages(
                0,
                rows.size(),
                request.limit().maxKey(),
                budget.taskBytes(),
                (some, collector) -> search(rows, queries, some, request, collector)))
        : nearest(
            rows,
            queries,
            searchNearest(rows, queries, IntStream.range(0, rows.size()).toArray(), request));
  }

  /**
   * Takes the matches from the results of a split join. The rows have their query ids at {@code
   * idOrdinal}.
   */
  public MatchPage.Source merge(
      List<UnsafeRow> rows, QueryBlock queries, PartialResults results, int idOrdinal) {
    return rules.request.limit().keepsAll()
        ? allWithin(rows, results.pagesOf(rows, idOrdinal, queries, budget.taskBytes()))
        : nearest(rows, queries, results.of(rows, idOrdinal, queries));
  }

  /** Returns a search of the whole right side, whatever the keys. */
  public NearestSearch searchFor(SearchRequest request) {
    return new NearestSearch(request, task.table(), Caches.LISTS, budget, task.context());
  }

  private MatchPage.Source allWithin(List<UnsafeRow> rows, MatchPage.Source found) {
    return () -> {
      MatchPage page = found.next();
      return page == null || differing == null ? page : differing.filter(rows, page);
    };
  }

  private MatchPage.Source nearest(List<UnsafeRow> rows, QueryBlock queries, Neighbours found) {
    if (differing == null) {
      return MatchPage.only(found);
    }
    int depth = rules.request.k();
    return MatchPage.only(
        differing.nearest(rows, Math.min(rules.k, depth), found, depth, new Deeper(rows, queries)));
  }

  private final class Deeper implements DifferingKeys.Deeper {
    private final List<UnsafeRow> rows;
    private final QueryBlock queries;

    /** Probes that were measured for the first depth would be too few for the others. */
    private final SearchRequest request = rules.request.with(rules.untuned);

    Deeper(List<UnsafeRow> rows, QueryBlock queries) {
      this.rows = rows;
      this.queries = queries;
    }

    @Override
    public Neighbours nearest(int[] some, int depth) {
      return searchNearest(rows, queries, some, request.with(request.limit().withK(depth)));
    }

    @Override
    public MatchPage.Source all(int[] some) {
      SearchRequest exact =
          new SearchRequest(request.ranking(), request.limit(), request.parameters(), null);
      return new WithinPages(
          0,
          some.length,
          request.limit().maxKey(),
          budget.taskBytes(),
          (part, collector) ->
              search(
                  rows, queries, IntStream.of(part).map(i -> some[i]).toArray(), exact, collector));
    }
  }

  private Neighbours searchNearest(
      List<UnsafeRow> rows, QueryBlock queries, int[] some, SearchRequest request) {
    NearestK found = new NearestK(some.length, request.limit());
    search(rows, queries, some, request, found);
    return found.finish();
  }

  private void search(
      List<UnsafeRow> rows,
      QueryBlock queries,
      int[] some,
      SearchRequest request,
      Collector collector) {
    QueryBlock block = queries.select(some);
    if (matching == null) {
      searchFor(request).search(block, collector);
    } else {
      new KeySearch(task.table(), request, budget, task.context())
          .search(block, matching.of(block, query -> rows.get(some[query])), collector);
    }
  }

  private List<Attribute> columnsOf(List<JoinKey> keys) {
    return rules.stored.stream()
        .filter(column -> keys.stream().anyMatch(key -> key.right().references().contains(column)))
        .toList();
  }
}
