package org.lance.spark.core.knn.collect;

import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds every row within a bound, in bounded memory. What does not fit a page is searched again.
 */
public final class WithinPages implements MatchPage.Source {
  /** Searches for some of a block's queries. The collector numbers them from 0. */
  public interface Search {
    void run(int[] queries, Collector collector);
  }

  private final int endQuery;
  private final double maxKey;
  private final int capacity;
  private final Search search;
  private int nextQuery;
  private long nextId = Long.MIN_VALUE;

  /** The queries of the next search. After a full page, not many more than it held are tried. */
  private int span;

  /** Prepares the pages of the queries in {@code [firstQuery, endQuery)}. */
  public WithinPages(int firstQuery, int endQuery, double maxKey, long maxBytes, Search search) {
    this.nextQuery = firstQuery;
    this.endQuery = endQuery;
    this.span = endQuery - firstQuery;
    this.maxKey = maxKey;
    this.capacity = (int) Math.max(2, maxBytes / AllWithin.BYTES_PER_ROW);
    this.search = search;
  }

  @Override
  public @Nullable MatchPage next() {
    if (nextQuery == endQuery) {
      return null;
    }
    int[] queries = IntStream.range(nextQuery, Math.min(endQuery, nextQuery + span)).toArray();
    AllWithin found = new AllWithin(queries.length, maxKey, capacity, nextId);
    search.run(queries, found);
    MatchPage page = found.finish(nextQuery);
    nextQuery += found.finishedQueries();
    nextId = found.ceilingId();
    span = 2 * found.finishedQueries() + 1;
    return page;
  }
}
