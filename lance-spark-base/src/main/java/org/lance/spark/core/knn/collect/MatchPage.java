package org.lance.spark.core.knn.collect;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * As many of a block's matches as fit in memory: those of the queries from {@code firstQuery} on.
 *
 * @param goesOn whether the last of those queries may have more rows, in the next page
 */
public record MatchPage(int firstQuery, Neighbours rows, boolean goesOn) {
  /** A block's pages, in the order of the queries. */
  public interface Source {
    /** Returns null after the last page. */
    @Nullable MatchPage next();
  }

  public static Source only(Neighbours rows) {
    Deque<MatchPage> pages = new ArrayDeque<>(List.of(new MatchPage(0, rows, false)));
    return pages::poll;
  }
}
