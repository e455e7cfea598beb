package org.lance.spark.search;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.util.TaskCompletionListener;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.Counters;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.DeferredRelease;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.join.match.MatchFetcher;
import org.lance.spark.join.task.Queries;

/** The rows of a search's results, which it fetches in bounded memory. */
final class ResultRows implements Iterator<InternalRow> {
  private final List<Page.Result> results;
  private final Neighbours ids;
  private final MatchFetcher fetcher;
  private final DeferredRelease release;
  private final UnsafeProjection toOutput;
  private final JoinedRow both = new JoinedRow();
  private final Counters counters;
  private int next;

  ResultRows(SearchSpec spec, List<Page.Result> results, Counters counters) {
    this.results = results;
    this.counters = counters;
    Neighbours.Builder inOrder = new Neighbours.Builder();
    results.forEach(result -> inOrder.add(0, result.rowId()));
    inOrder.endQuery();
    this.ids = inOrder.build();
    List<Attribute> added =
        Arrays.stream(ResultColumn.values()).map(ResultColumn::newAttribute).toList();
    this.toOutput =
        Queries.project(
            Stream.concat(spec.columns().stream(), added.stream()).toList(),
            Stream.concat(spec.fetched().stream(), added.stream()).toList());
    Snapshot table = Caches.SESSIONS.open(spec.rows().snapshot());
    try {
      this.fetcher =
          new MatchFetcher(
              table,
              spec.rows().slices().slices(),
              spec.fetched(),
              MemoryBudget.MAX_TASK_BYTES,
              counters);
    } catch (RuntimeException e) {
      table.close();
      throw e;
    }
    this.release =
        new DeferredRelease(
            () -> {
              try (table) {
                fetcher.close();
              }
            });
    TaskContext.get().addTaskCompletionListener((TaskCompletionListener) ended -> release.close());
  }

  @Override
  public boolean hasNext() {
    if (next == results.size()) {
      release.leave();
    }
    return next < results.size();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    release.enter();
    counters.add(Counter.OUTPUT_ROWS, 1);
    InternalRow stored = fetcher.rowOf(ids, 0, next);
    return toOutput.apply(both.apply(stored, ResultColumn.rowOf(results.get(next++))));
  }
}
