package org.lance.spark.join;

import java.io.Serializable;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.DataTypes;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.knn.search.NearestSearch;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.vector.NearestPlan;
import org.lance.spark.join.split.PartialResults;
import org.lance.spark.join.task.JoinMetrics;
import org.lance.spark.join.task.SearchTask;

/**
 * What the driver sends to each task of the join.
 *
 * @param queryId the left side's columns that hold it, if the join is split
 * @param plan the spec's plan, with its probes chosen
 */
record JoinTask(
    List<Attribute> leftSchema,
    List<Expression> leftInputs,
    List<Attribute> queryId,
    List<Attribute> leftOutput,
    JoinSpec spec,
    NearestPlan plan,
    JoinMetrics metrics)
    implements Serializable {
  /** Finds the neighbours of a block's queries. */
  interface Matcher {
    Neighbours match(List<UnsafeRow> rows, QueryBlock queries);
  }

  Iterator<InternalRow> search(Iterator<InternalRow> leftRows) {
    return leftRows.hasNext()
        ? join(leftRows, (task, local) -> (rows, queries) -> local.search(queries))
        : Collections.emptyIterator();
  }

  Iterator<InternalRow> merge(Iterator<InternalRow> leftRows, Iterator<InternalRow> results) {
    return join(
        leftRows,
        (task, local) -> {
          PartialResults partial = new PartialResults(results, plan.request(), task.table(), local);
          return (rows, queries) -> partial.of(rows, leftOutput.size(), queries);
        });
  }

  private Iterator<InternalRow> join(
      Iterator<InternalRow> leftRows, BiFunction<SearchTask, NearestSearch, Matcher> matcherOf) {
    SearchTask task = new SearchTask(plan, metrics);
    MemoryBudget budget = task.reserveBudget(spec.cacheBytes());
    IntFunction<NearestSearch> searchOfDepth =
        k ->
            new NearestSearch(
                plan.request().withK(k), task.table(), Caches.LISTS, budget, task.context());
    Matcher matcher = matcherOf.apply(task, searchOfDepth.apply(plan.request().k()));
    Expression key = spec.key();
    if (key != null) {
      matcher =
          new SelfExclusion(
              this,
              key,
              matcher,
              searchOfDepth,
              fetcherOf(spec.keyColumns(), task, budget),
              budget);
    }
    return new JoinedRows(
        new LeftBlocks(this, leftRows, matcher, budget),
        fetcherOf(spec.fetched(), task, budget),
        this,
        task);
  }

  private MatchFetcher fetcherOf(List<Attribute> columns, SearchTask task, MemoryBudget budget) {
    MatchFetcher fetcher =
        new MatchFetcher(task.table().snapshot(), plan.slices(), columns, budget, metrics);
    task.closeAtEnd(fetcher::close);
    return fetcher;
  }

  /**
   * Returns the values that are buffered for each left row while its block is searched: its output
   * columns, then its query id and its key, if it has them.
   */
  List<Expression> bufferedLeftValues() {
    return Stream.of(leftOutput, queryId, leftInputs.subList(1, leftInputs.size()))
        .<Expression>flatMap(List::stream)
        .toList();
  }

  /** Names the buffered values anew, since the two sides of a self join share expression ids. */
  List<Attribute> bufferedLeftSchema() {
    return bufferedLeftValues().stream()
        .<Attribute>map(
            kept ->
                DataTypeUtils.toAttribute(
                    DataTypes.createStructField("left", kept.dataType(), kept.nullable())))
        .toList();
  }
}
