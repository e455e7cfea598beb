package org.lance.spark.join.task;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.core.knn.collect.Limit;
import org.lance.spark.core.knn.collect.NearestK;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.knn.search.NearestSearch;
import org.lance.spark.core.knn.search.ProbeTuner;
import org.lance.spark.core.knn.split.Group;
import org.lance.spark.core.knn.split.GroupSearch;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.vector.NearestPlan;

/**
 * Chooses the probes for a target recall when the join runs, and keeps the choice for its other
 * operators and for EXPLAIN. It is no part of a plan's identity.
 */
public final class ProbeChoice implements Serializable {
  private static final long serialVersionUID = 1;

  public static final Set<Counter> COUNTERS =
      Set.of(Counter.PROBES_CHOSEN, Counter.RECALL_MEASURED);

  private static final long SCAN_TASK_BYTES = 1L << 30;

  /** Whether each query's nearest row is taken to be the query's own, which the join leaves out. */
  private final boolean excludesSelf;

  private volatile ProbeTuner.@Nullable Choice choice;

  public ProbeChoice(boolean excludesSelf) {
    this.excludesSelf = excludesSelf;
  }

  /**
   * Returns the plan with its probes chosen. The first call measures them on the queries of {@code
   * left}.
   */
  public synchronized NearestPlan tune(
      NearestPlan plan, SparkPlan left, Expression query, JoinMetrics metrics) {
    SearchRequest request = plan.request();
    if (!request.needsTuning()) {
      return plan;
    }
    // Whether Lance's own search reaches a recall also depends on its codes, so AUTO must not
    // choose it.
    Strategy asked = request.parameters().strategy();
    SearchParameters parameters =
        request
            .parameters()
            .withStrategy(
                requireNonNull(request.index())
                    .resolve(asked == Strategy.AUTO ? Strategy.BATCHED : asked));
    ProbeTuner.Choice chosen = choice;
    if (chosen == null) {
      chosen = measure(plan.with(parameters), left, query);
      choice = chosen;
      metrics.post(left.sparkContext(), Counter.PROBES_CHOSEN, chosen.probes());
      metrics.post(left.sparkContext(), Counter.RECALL_MEASURED, (long) (1000 * chosen.recall()));
    }
    return plan.with(parameters.withNprobes(chosen.probes()));
  }

  /** Returns a choice that is yet to be made. */
  public ProbeChoice anew() {
    return new ProbeChoice(excludesSelf);
  }

  public Optional<ProbeTuner.Choice> made() {
    return Optional.ofNullable(choice);
  }

  private ProbeTuner.Choice measure(NearestPlan plan, SparkPlan left, Expression query) {
    SearchRequest request = plan.request();
    SparkJobs jobs = new SparkJobs(left.session());
    List<float[]> sample =
        jobs.describing(
            "Sampling the queries of a nearest-neighbour join",
            () ->
                QuerySample.of(left, query, request, requireNonNull(request.index()).dimension()));
    if (sample.isEmpty()) {
      return new ProbeTuner.Choice(1, 1);
    }
    TaskRunner.Task<float[][]> shared = jobs.share(float[][].class, sample.toArray(float[][]::new));
    List<TaskRunner.Task<Neighbours>> scans = new ArrayList<>();
    for (List<FragmentSlices> slices :
        plan.cut(plan.slices().slices(), jobs.parallelism(), SCAN_TASK_BYTES)) {
      scans.add(() -> trueNeighbours(plan, slices, List.of(shared.run())));
    }
    NearestK merged = new NearestK(sample.size(), Limit.nearest(request.k()));
    for (Neighbours found :
        scans.isEmpty()
            ? List.<Neighbours>of()
            : jobs.run("Finding the sample's true neighbours", Neighbours.class, scans)) {
      IntStream.range(0, sample.size()).forEach(each -> merged.collectAll(each, found, each));
    }
    Neighbours truth = merged.finish();
    int ignoredRanks = excludesSelf ? 1 : 0;
    return jobs.run(
            "Choosing the probes",
            ProbeTuner.Choice.class,
            List.of(() -> fewestProbes(plan, List.of(shared.run()), truth, ignoredRanks)))
        .get(0);
  }

  private static Neighbours trueNeighbours(
      NearestPlan plan, List<FragmentSlices> slices, List<float[]> sample) {
    SearchTask task = new SearchTask(plan, (counter, amount) -> {});
    SearchRequest unbounded = plan.request().with(Limit.nearest(plan.request().k()));
    return new GroupSearch(
            Group.OfSlices.of(slices), unbounded, task.table(), false, task.context())
        .search(QueryBlock.of(sample), Collections.nCopies(sample.size(), new int[] {0}));
  }

  private static ProbeTuner.Choice fewestProbes(
      NearestPlan plan, List<float[]> sample, Neighbours truth, int ignoredRanks) {
    SearchTask task = new SearchTask(plan, (counter, amount) -> {});
    ProbeTuner tuner =
        new ProbeTuner(
            plan.request(),
            task.table(),
            QueryBlock.of(sample),
            truth,
            ignoredRanks,
            task.context());
    if (plan.request().parameters().strategy() == Strategy.BATCHED) {
      return tuner.forBatches();
    }
    MemoryBudget budget = task.reserveBudget(MemoryBudget.DEFAULT_CACHE);
    return tuner.byRunning(
        request -> new NearestSearch(request, task.table(), Caches.LISTS, budget, task.context()));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ProbeChoice that && excludesSelf == that.excludesSelf;
  }

  @Override
  public int hashCode() {
    return Boolean.hashCode(excludesSelf);
  }
}
