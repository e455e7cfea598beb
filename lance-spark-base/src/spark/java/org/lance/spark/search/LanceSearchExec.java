package org.lance.spark.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.PhysicalNode;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.text.Hit;
import org.lance.spark.core.store.text.TextRanking;
import org.lance.spark.core.store.vector.NearestPlan;
import org.lance.spark.join.task.JoinMetrics;

/**
 * Runs a search in two jobs. In the first, tasks rank rows, and return only their ids. The driver
 * merges those, and one task fetches the results, best first.
 */
public final class LanceSearchExec extends PhysicalNode {
  private static final long serialVersionUID = 1;
  private static final Set<Counter> SHOWN =
      EnumSet.of(
          Counter.BATCHED_QUERIES,
          Counter.PROBED_QUERIES,
          Counter.EXACT_QUERIES,
          Counter.LISTS_VISITED,
          Counter.DISTANCES,
          Counter.BYTES_READ,
          Counter.ROWS_FETCHED,
          Counter.OUTPUT_ROWS);

  private final scala.collection.immutable.List<Attribute> output;
  private final SearchSpec spec;
  private @Nullable JoinMetrics counters;

  public LanceSearchExec(scala.collection.immutable.List<Attribute> output, SearchSpec spec) {
    super(Scala.list(List.of()));
    this.output = output;
    this.spec = spec;
  }

  @Override
  protected List<Object> elements() {
    return List.of(output, spec);
  }

  @Override
  protected SparkPlan withChildren(List<SparkPlan> others) {
    return this;
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return output;
  }

  @Override
  public AttributeSet producedAttributes() {
    return outputSet();
  }

  @Override
  public Partitioning outputPartitioning() {
    return SinglePartition$.MODULE$;
  }

  @Override
  public String argString(int maxFields) {
    return spec.toString();
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return counters().byKey();
  }

  @Override
  public RDD<InternalRow> doExecute() {
    if (spec.chosen() != null) {
      spec.chosen().choose();
    }
    return fetch(
        sparkContext(), spec, rank(new SparkJobs(session()), spec, counters()), counters());
  }

  private static List<Page.Result> rank(SparkJobs jobs, SearchSpec spec, JoinMetrics counters) {
    int candidates = spec.page().candidates();
    VectorSide vector = spec.vector();
    List<TaskRunner.Task<Hit[]>> tasks = new ArrayList<>();
    if (vector != null) {
      VectorSide shared = vector.withoutParts();
      for (NearestPlan part : vector.parts()) {
        tasks.add(() -> shared.nearest(part, counters).toArray(Hit[]::new));
      }
    }
    int firstText = tasks.size();
    for (TextRanking part : spec.text() == null ? List.<TextRanking>of() : spec.text().parts()) {
      tasks.add(
          () ->
              part.top(candidates, spec.isChosen(), TaskContext.get()::killTaskIfInterrupted)
                  .toArray(Hit[]::new));
    }
    List<Hit[]> found =
        tasks.isEmpty()
            ? List.of()
            : jobs.run("Searching " + spec.rows().snapshot().location(), Hit[].class, tasks);
    List<Hit> nearest = best(found.subList(0, firstText), Hit.LOWEST_FIRST, candidates);
    return spec.page()
        .of(
            vector == null ? nearest : vector.filtered(nearest, spec.isChosen()),
            best(found.subList(firstText, found.size()), Hit.HIGHEST_FIRST, candidates));
  }

  private static List<Hit> best(List<Hit[]> parts, Comparator<Hit> order, int k) {
    return Hit.best(parts.stream().flatMap(Arrays::stream), order, k);
  }

  private static RDD<InternalRow> fetch(
      SparkContext spark, SearchSpec spec, List<Page.Result> results, JoinMetrics counters) {
    return JavaSparkContext.fromSparkContext(spark)
        .parallelize(List.of(0), 1)
        .mapPartitions(unused -> new ResultRows(spec, results, counters))
        .rdd();
  }

  /** Creates the metrics lazily, since Spark copies a plan many times and runs only one copy. */
  private synchronized JoinMetrics counters() {
    if (counters == null) {
      counters = new JoinMetrics(sparkContext(), SHOWN);
    }
    return counters;
  }
}
