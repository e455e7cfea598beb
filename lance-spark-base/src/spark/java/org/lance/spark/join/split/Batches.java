package org.lance.spark.join.split;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.PrimitiveIterator;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.knn.collect.MatchPage;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.join.task.SearchTask;

/** The output of a task that makes its rows a batch at a time. */
final class Batches implements Iterator<InternalRow> {
  interface Source {
    /** Returns the next batch, which may be empty, or null at the end. */
    @Nullable Iterator<InternalRow> next();
  }

  private final SearchTask task;
  private final Source source;
  private @Nullable Iterator<InternalRow> batch = Collections.emptyIterator();

  Batches(SearchTask task, Source source) {
    this.task = task;
    this.source = source;
  }

  /** Returns a batch whose rows are made as they are asked for, so that they can share a buffer. */
  static Iterator<InternalRow> of(int size, IntFunction<InternalRow> rowAt) {
    PrimitiveIterator.OfInt positions = IntStream.range(0, size).iterator();
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return positions.hasNext();
      }

      @Override
      public InternalRow next() {
        return rowAt.apply(positions.nextInt());
      }
    };
  }

  /** Returns a batch of one row for each query of each page. */
  static Iterator<InternalRow> ofPages(
      MatchPage.Source pages, BiFunction<MatchPage, Integer, InternalRow> rowOf) {
    return new Iterator<>() {
      private @Nullable MatchPage page = pages.next();
      private int query;

      @Override
      public boolean hasNext() {
        while (page != null && query == page.rows().queries()) {
          page = pages.next();
          query = 0;
        }
        return page != null;
      }

      @Override
      public InternalRow next() {
        return rowOf.apply(requireNonNull(page), query++);
      }
    };
  }

  @Override
  public boolean hasNext() {
    while (batch != null && !batch.hasNext()) {
      // Release the previous batch first, so that two are never in memory at once.
      batch = null;
      batch = source.next();
    }
    return batch != null;
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    task.context().counters().add(Counter.OUTPUT_ROWS, 1);
    return requireNonNull(batch).next();
  }
}
