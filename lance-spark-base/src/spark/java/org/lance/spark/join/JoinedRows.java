package org.lance.spark.join;

import static java.util.Objects.requireNonNull;

import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.knn.collect.MatchPage;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.join.match.MatchFetcher;
import org.lance.spark.join.task.SearchTask;

/** The output of one task: its left rows in their order, each with its matches. */
final class JoinedRows implements Iterator<InternalRow> {
  private final LeftBlocks blocks;
  private final MatchFetcher fetcher;
  private final RowAssembler assembler;
  private final boolean outer;
  private final Metric metric;
  private final SearchTask task;
  private LeftBlocks.@Nullable Block block;
  private @Nullable MatchPage page;

  // The place in the page, and whether its left row has had a match.
  private int query;
  private int rank;
  private boolean matched;

  private @Nullable InternalRow next;

  JoinedRows(LeftBlocks blocks, MatchFetcher fetcher, JoinTask join, SearchTask task) {
    this.blocks = blocks;
    this.fetcher = fetcher;
    this.assembler = new RowAssembler(join);
    this.outer = join.spec().outer();
    this.metric = join.plan().request().ranking().metric();
    this.task = task;
  }

  @Override
  public boolean hasNext() {
    while (next == null) {
      task.enter();
      if (block != null && page != null && query < page.rows().queries()) {
        next = step(block.rows().get(page.firstQuery() + query), page);
      } else if (!nextPage()) {
        task.leave();
        return false;
      }
    }
    return true;
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    InternalRow row = requireNonNull(next);
    next = null;
    task.context().counters().add(Counter.OUTPUT_ROWS, 1);
    return row;
  }

  /**
   * Advances by one match, or to the next left row. Returns the output row, or null if this step
   * produces none.
   */
  private @Nullable InternalRow step(InternalRow left, MatchPage current) {
    Neighbours found = current.rows();
    if (rank < found.count(query)) {
      matched = true;
      float score = metric.scoreOf(found.key(query, rank));
      return assembler.matched(left, fetcher.rowOf(found, query, rank++), score);
    }
    query++;
    rank = 0;
    if (current.goesOn() && query == found.queries()) {
      return null;
    }
    boolean padded = outer && !matched;
    matched = false;
    return padded ? assembler.unmatched(left) : null;
  }

  /**
   * Releases each page and block before it makes the next, so that two are never in memory at once.
   */
  private boolean nextPage() {
    page = null;
    query = 0;
    while (block == null || (page = block.pages().next()) == null) {
      block = null;
      block = blocks.next().orElse(null);
      if (block == null) {
        return false;
      }
    }
    return true;
  }
}
