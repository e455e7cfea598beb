package org.lance.spark.search;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;
import org.lance.spark.config.Settings;
import org.lance.spark.core.knn.collect.Limit;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.core.knn.score.Counters;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.knn.score.Ranking;
import org.lance.spark.core.knn.search.NearestSearch;
import org.lance.spark.core.store.scan.PassingRows;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.text.Hit;
import org.lance.spark.core.store.vector.NearestPlan;
import org.lance.spark.join.RightSide;
import org.lance.spark.join.task.SearchTask;

/**
 * The search by a vector, which is the join's search for one query. With an index it is one task.
 * Without, the table is divided among tasks.
 *
 * @param parts one for each task
 * @param postFilter if not null, the plans ignore the filter, and these rows are kept afterwards
 */
record VectorSide(
    List<NearestPlan> parts,
    List<Float> query,
    float lowerBound,
    float upperBound,
    @Nullable PlannedScan postFilter,
    long cacheBytes,
    String description)
    implements Serializable {
  private static final long EXACT_TASK_BYTES = 512L << 20;
  private static final int DEEPER = 8;

  static VectorSide of(
      SparkSession spark,
      RightSide.Searchable table,
      String column,
      SearchCall.Vector asked,
      SearchCall call) {
    SQLConf session = spark.sessionState().conf();
    TableRef version = table.rows().snapshot();
    Metric metric =
        asked.metric().or(() -> NearestPlan.indexedMetric(version, column)).orElse(Metric.L2);
    SearchParameters given = asked.parameters().orElse(Settings.searchParameters(session));
    NearestPlan plan =
        NearestPlan.of(
            asked.prefilters() ? table.rows() : PlannedScan.ofAll(version),
            asked.prefilters() ? table.chosen() : null,
            column,
            new SearchRequest(
                Ranking.of(metric),
                new Limit(
                    call.page().candidates(), metric.keyOfLanceDistance(asked.upperBound()), false),
                // One query is too few to measure a recall with.
                new SearchParameters(
                    given.strategy() == Strategy.AUTO
                        ? Settings.STRATEGY.in(session)
                        : given.strategy(),
                    given.nprobes(),
                    given.refineFactor(),
                    given.ef(),
                    0),
                null),
            false);
    NearestPlan searched = call.indexedOnly() ? plan.ofIndexedRows() : plan;
    List<NearestPlan> parts =
        searched.index() != null
            ? List.of(searched)
            : searched
                .cut(
                    searched.slices().slices(),
                    spark.sparkContext().defaultParallelism(),
                    EXACT_TASK_BYTES)
                .stream()
                .map(searched::in)
                .toList();
    return new VectorSide(
        parts,
        asked.query(),
        asked.lowerBound(),
        asked.upperBound(),
        asked.prefilters() ? null : table.rows(),
        Settings.CACHE_SIZE.in(session),
        "column: "
            + column
            + ", metric: "
            + metric.label()
            + ", "
            + searched.describe(false, Optional.empty()));
  }

  /** Returns a copy to send with one part, so that a task does not carry the others. */
  VectorSide withoutParts() {
    return new VectorSide(List.of(), query, lowerBound, upperBound, null, cacheBytes, "");
  }

  /** Returns the nearest rows of one part that lie between the bounds. It runs in a task. */
  List<Hit> nearest(NearestPlan part, Counters counters) {
    SearchTask task = new SearchTask(part, counters);
    MemoryBudget budget = task.reserveBudget(cacheBytes);
    float[] vector = new float[query.size()];
    IntStream.range(0, vector.length).forEach(i -> vector[i] = query.get(i));
    SearchRequest request = part.request();
    Metric metric = request.ranking().metric();
    for (int depth = request.k();
        ;
        depth = Math.min(DEEPER * depth, SearchParameters.MAX_CANDIDATES)) {
      Neighbours found =
          new NearestSearch(
                  request.with(request.limit().withK(depth)),
                  task.table(),
                  Caches.LISTS,
                  budget,
                  task.context())
              .search(QueryBlock.of(List.of(vector)));
      List<Hit> kept =
          IntStream.range(0, found.count(0))
              .mapToObj(
                  rank -> new Hit(found.rowId(0, rank), metric.lanceDistanceOf(found.key(0, rank))))
              .filter(
                  hit ->
                      Float.isFinite(hit.value())
                          && hit.value() >= lowerBound
                          && hit.value() < upperBound)
              .limit(request.k())
              .toList();
      if (kept.size() == request.k() || found.count(0) < depth) {
        return kept;
      }
      if (depth == SearchParameters.MAX_CANDIDATES) {
        throw new IllegalArgumentException(
            "More than " + depth + " rows are nearer than lower_bound. Lower it, or add a filter.");
      }
    }
  }

  /** Drops the rows that fail a filter which comes after the top k. */
  List<Hit> filtered(List<Hit> nearest, LongPredicate isChosen) {
    if (postFilter == null) {
      return nearest;
    }
    try (Snapshot table = postFilter.snapshot().open()) {
      LongPredicate passes =
          new PassingRows(table, postFilter.filter(), postFilter.slices().slices())
              .among(Hit.idsOf(nearest))
              .and(isChosen);
      return nearest.stream().filter(hit -> passes.test(hit.rowId())).toList();
    }
  }

  @Override
  public String toString() {
    return description;
  }
}
