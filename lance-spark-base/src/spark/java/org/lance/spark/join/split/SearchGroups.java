package org.lance.spark.join.split;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.SparkPlan;
import org.lance.spark.core.knn.collect.Limit;
import org.lance.spark.core.knn.collect.MatchPage;
import org.lance.spark.core.knn.collect.WithinPages;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.knn.split.Group;
import org.lance.spark.core.knn.split.GroupSearch;
import org.lance.spark.core.knn.split.Groups;
import org.lance.spark.core.store.vector.NearestPlan;
import org.lance.spark.join.task.JoinMetrics;
import org.lance.spark.join.task.Queries;
import org.lance.spark.join.task.SearchTask;

/**
 * Searches each group for the queries that were sent to it, and returns each one's nearest rows
 * there.
 */
record SearchGroups(Split split) implements Step {
  @Override
  public String name() {
    return "LanceSearchGroups";
  }

  @Override
  public String toString() {
    Groups groups = split.groups();
    return "rows in the largest group: "
        + IntStream.range(0, groups.count()).mapToLong(i -> groups.get(i).rows()).max().orElse(0);
  }

  @Override
  public Set<Counter> counters() {
    return Set.of(
        Counter.LISTS_VISITED,
        Counter.DISTANCES,
        Counter.DISTANCES_RULED_OUT,
        Counter.BYTES_READ,
        Counter.OUTPUT_ROWS);
  }

  /**
   * The operator's children are the shuffled queries and then, if they too are shuffled, the right
   * rows.
   */
  @Override
  public JavaRDD<InternalRow> execute(StepExec operator) {
    List<SparkPlan> children = operator.childPlans();
    JoinMetrics counters = operator.counters();
    GroupTasks tasks = GroupTasks.of(children.get(0));
    Optional<JavaRDD<InternalRow>> rows =
        children.size() > 1 ? tasks.rowsOf(children.get(1)) : Optional.empty();
    return rows.isPresent()
        ? tasks
            .queries()
            .zipPartitions(rows.get(), (queries, right) -> search(queries, right, counters))
        : tasks
            .queries()
            .mapPartitions(queries -> search(queries, Collections.emptyIterator(), counters));
  }

  private Iterator<InternalRow> search(
      Iterator<InternalRow> queries, Iterator<InternalRow> shuffledRows, JoinMetrics counters) {
    if (!queries.hasNext()) {
      return Collections.emptyIterator();
    }
    Peeking all = new Peeking(queries);
    int number = all.peek().getInt(RouteQueries.GROUP);
    Group group = split.groups().get(number);
    NearestPlan plan = split.plan();
    SearchTask task = new SearchTask(plan, counters);
    boolean fits = task.tryReserve(SplitPlan.heldBytes(group.rows(), plan.dimension()));
    long blockBytes = task.reserveBuffer();
    GroupSearch search = new GroupSearch(group, plan.request(), task.table(), fits, task.context());
    if (plan.loadsByScanning() && group instanceof Group.OfLists) {
      search.receive(sinks -> RouteRows.receive(shuffledRows, plan.dimension(), sinks));
    }
    UnsafeProjection output = UnsafeProjection.create(PartialResults.SCHEMA);
    return new Batches(
        task,
        () -> {
          if (!all.hasNext()) {
            return null;
          }
          List<QueryId> ids = new ArrayList<>();
          MatchPage.Source pages = searchBlock(all, ids, blockBytes, search);
          return Batches.ofPages(
              pages,
              (page, query) ->
                  output.apply(
                      PartialResults.rowOf(
                          ids.get(page.firstQuery() + query), number, page.rows(), query)));
        });
  }

  /** Searches for the next queries, whose ids it adds to a list. */
  private MatchPage.Source searchBlock(
      Iterator<InternalRow> rows, List<QueryId> ids, long maxBytes, GroupSearch search) {
    List<int[]> lists = new ArrayList<>();
    QueryBlock queries = new QueryBlock();
    for (long bytes = 0; bytes < maxBytes && rows.hasNext(); ) {
      InternalRow row = rows.next();
      int[] ofQuery = row.getArray(RouteQueries.LISTS).toIntArray();
      ids.add(QueryId.at(row, RouteQueries.ID_HIGH));
      lists.add(ofQuery);
      int length = Queries.add(row.getArray(RouteQueries.VECTOR), queries);
      bytes += QueryBlock.bytesPerQuery(length + 3 * ofQuery.length, split.plan().request().k());
    }
    Limit limit = split.plan().request().limit();
    return limit.keepsAll()
        ? new WithinPages(
            0,
            ids.size(),
            limit.maxKey(),
            maxBytes / 2,
            (some, collector) ->
                search.search(
                    queries.select(some),
                    IntStream.of(some).mapToObj(lists::get).toList(),
                    collector))
        : MatchPage.only(search.search(queries, lists));
  }
}
