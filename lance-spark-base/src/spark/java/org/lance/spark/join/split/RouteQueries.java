package org.lance.spark.join.split;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.store.vector.NearestPlan;
import org.lance.spark.join.task.JoinMetrics;
import org.lance.spark.join.task.ProbeChoice;
import org.lance.spark.join.task.Queries;
import org.lance.spark.join.task.SearchTask;

/** Copies each distinct query once for each group that has lists for it to search. */
record RouteQueries(Split split) implements Step {
  static final StructType SCHEMA =
      StructType.fromDDL(
          "slot INT, group INT, query_high BIGINT, query_low BIGINT, lists ARRAY<INT>, vector"
              + " ARRAY<FLOAT>");

  static final int GROUP = 1;
  static final int ID_HIGH = 2;

  static final int LISTS = 4;
  static final int VECTOR = 5;

  private static final int BLOCK_ROWS = 512;

  /** Equal queries share a partition. A repeat that is missed is only searched again. */
  private static final int REMEMBERED_IDS = 1 << 16;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Copy(int query, int group, int[] lists) {}

  @Override
  public String name() {
    return "LanceRouteQueries";
  }

  @Override
  public String toString() {
    return "to " + split.groups().count() + " groups";
  }

  @Override
  public Set<Counter> counters() {
    Set<Counter> counters =
        EnumSet.of(
            Counter.BATCHED_QUERIES, Counter.EXACT_QUERIES, Counter.DISTANCES, Counter.OUTPUT_ROWS);
    if (split.plan().request().needsTuning()) {
      counters.addAll(ProbeChoice.COUNTERS);
    }
    return counters;
  }

  /** The operator's inputs are the two halves of the query's id, and its vector. */
  @Override
  public JavaRDD<InternalRow> execute(StepExec operator) {
    SparkPlan left = operator.childPlans().get(0);
    List<Attribute> inputs = operator.inputs();
    List<Attribute> schema = Scala.toJava(left.output());
    JoinMetrics counters = operator.counters();
    split.plan().chooseRows();
    NearestPlan plan = split.probes().tune(split.plan(), left, inputs.get(2), counters);
    if (split.fewQueries().areAllThereIs(left)) {
      return JavaSparkContext.fromSparkContext(operator.sparkContext()).emptyRDD();
    }
    return Queries.rowsOf(left.execute())
        .mapPartitions(
            rows ->
                rows.hasNext()
                    ? route(
                        rows, Queries.project(inputs, schema), new SearchTask(plan, counters), plan)
                    : Collections.emptyIterator());
  }

  private Iterator<InternalRow> route(
      Iterator<InternalRow> rows, UnsafeProjection inputsOf, SearchTask task, NearestPlan plan) {
    Set<QueryId> seen = new HashSet<>();
    UnsafeProjection output = UnsafeProjection.create(SCHEMA);
    return new Batches(
        task,
        () -> {
          List<UnsafeRow> block = new ArrayList<>();
          QueryBlock queries = new QueryBlock();
          while (block.size() < BLOCK_ROWS && rows.hasNext()) {
            UnsafeRow row = inputsOf.apply(rows.next());
            if (!row.isNullAt(2) && seen.add(QueryId.at(row, 0))) {
              block.add(row.copy());
              Queries.add(row.getArray(2), queries);
            }
          }
          if (seen.size() > REMEMBERED_IDS) {
            seen.clear();
          }
          List<Copy> copies = new ArrayList<>();
          split
              .groups()
              .route(
                  queries,
                  plan.request(),
                  task.table(),
                  task.context(),
                  (query, group, lists) -> copies.add(new Copy(query, group, lists)));
          return block.isEmpty()
              ? null
              : Batches.of(copies.size(), i -> output.apply(rowOf(copies.get(i), block)));
        });
  }

  private InternalRow rowOf(Copy copy, List<UnsafeRow> block) {
    UnsafeRow query = block.get(copy.query);
    return new GenericInternalRow(
        new Object[] {
          split.slots().get(copy.group),
          copy.group,
          query.getLong(0),
          query.getLong(1),
          UnsafeArrayData.fromPrimitiveArray(copy.lists),
          query.getArray(2)
        });
  }
}
