package org.lance.spark.join;

import java.io.Serializable;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.DataTypes;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.store.vector.NearestPlan;
import org.lance.spark.join.match.JoinKey;
import org.lance.spark.join.match.MatchFetcher;
import org.lance.spark.join.match.Matcher;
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
  Iterator<InternalRow> search(Iterator<InternalRow> leftRows) {
    return leftRows.hasNext()
        ? join(leftRows, (task, matcher) -> matcher::search)
        : Collections.emptyIterator();
  }

  Iterator<InternalRow> merge(Iterator<InternalRow> leftRows, Iterator<InternalRow> results) {
    return join(
        leftRows,
        (task, matcher) -> {
          PartialResults partial =
              new PartialResults(
                  results, plan.request(), task.table(), matcher.searchFor(plan.request()));
          return (rows, queries) -> matcher.merge(rows, queries, partial, leftOutput.size());
        });
  }

  private Iterator<InternalRow> join(
      Iterator<InternalRow> leftRows, BiFunction<SearchTask, Matcher, LeftBlocks.Search> searchOf) {
    SearchTask task = new SearchTask(plan, metrics);
    MemoryBudget budget = task.reserveBudget(spec.cacheBytes());
    List<Attribute> left = bufferedLeftSchema();
    List<Attribute> leftKeys = left.subList(left.size() - spec.keys().size(), left.size());
    List<JoinKey> keys =
        IntStream.range(0, leftKeys.size())
            .mapToObj(
                i ->
                    new JoinKey(
                        spec.keys().get(i).kind(), leftKeys.get(i), spec.keys().get(i).value()))
            .toList();
    Matcher matcher =
        new Matcher(
            new Matcher.Rules(
                spec.k(),
                plan.request(),
                spec.plan().request().parameters(),
                keys,
                left,
                spec.stored()),
            task,
            budget);
    return new JoinedRows(
        new LeftBlocks(this, leftRows, searchOf.apply(task, matcher), budget),
        MatchFetcher.of(task, spec.fetched(), budget),
        this,
        task);
  }

  /**
   * Returns the values that are buffered for each left row while its block is searched: its output
   * columns, then its query id and its keys, if it has them.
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
