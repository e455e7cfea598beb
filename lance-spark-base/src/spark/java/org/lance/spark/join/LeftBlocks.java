package org.lance.spark.join;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.lance.spark.core.knn.collect.MatchPage;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.Counters;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.join.task.Queries;

/** Groups a task's left rows into blocks of a bounded size, and searches each block. */
final class LeftBlocks {
  /** Left rows, and their matches. */
  record Block(List<UnsafeRow> rows, MatchPage.Source pages) {}

  interface Search {
    MatchPage.Source run(List<UnsafeRow> rows, QueryBlock queries);
  }

  private static final int ROW_OVERHEAD = 64;

  private final Iterator<InternalRow> input;
  private final UnsafeProjection kept;
  private final UnsafeProjection query;
  private final Search search;
  private final long blockBytes;
  private final int k;
  private final Counters counters;

  LeftBlocks(JoinTask task, Iterator<InternalRow> input, Search search, MemoryBudget budget) {
    this.input = input;
    this.kept = Queries.project(task.bufferedLeftValues(), task.leftSchema());
    this.query = Queries.project(task.leftInputs().subList(0, 1), task.leftSchema());
    this.search = search;
    this.counters = task.metrics();
    this.blockBytes = budget.taskBytes();
    this.k = task.spec().plan().request().k();
  }

  Optional<Block> next() {
    List<UnsafeRow> rows = new ArrayList<>();
    QueryBlock queries = new QueryBlock();
    long bytes = 0;
    while (bytes < blockBytes && input.hasNext()) {
      InternalRow row = input.next();
      UnsafeRow copy = kept.apply(row).copy();
      rows.add(copy);
      bytes +=
          ROW_OVERHEAD
              + copy.getSizeInBytes()
              + QueryBlock.bytesPerQuery(Queries.add(query.apply(row).getArray(0), queries), k);
    }
    counters.add(Counter.QUERIES, rows.size());
    return rows.isEmpty()
        ? Optional.empty()
        : Optional.of(new Block(rows, search.run(rows, queries)));
  }
}
