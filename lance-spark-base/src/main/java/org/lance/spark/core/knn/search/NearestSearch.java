package org.lance.spark.core.knn.search;

import static java.util.stream.Collectors.toSet;

import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.lance.spark.core.knn.collect.Collector;
import org.lance.spark.core.knn.collect.NearestK;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.plan.CostModel;
import org.lance.spark.core.knn.plan.IndexShape;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.plan.Probes;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.core.knn.score.BlockSearch;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.Kernels;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.knn.score.SearchContext;

/** Searches the whole right side for one task's queries, a block at a time. */
public final class NearestSearch {
  /** The memory for each visit of a query to a list, while the visits are grouped by list. */
  private static final int BYTES_PER_VISIT = 16;

  private final SearchRequest request;
  private final VectorTable table;
  private final ListCache cache;
  private final MemoryBudget budget;
  private final SearchContext context;
  private final Metric metric;

  public NearestSearch(
      SearchRequest request,
      VectorTable table,
      ListCache cache,
      MemoryBudget budget,
      SearchContext context) {
    this.request = request;
    this.table = table;
    this.cache = cache;
    this.budget = budget;
    this.context = context;
    this.metric = request.ranking().metric();
  }

  /** Returns the k nearest rows of each query. */
  public Neighbours search(QueryBlock block) {
    NearestK found = new NearestK(block.size(), request.limit());
    search(block, found);
    return found.finish();
  }

  public void search(QueryBlock block, Collector collector) {
    if (block.lengths().isEmpty()) {
      return;
    }
    BlockSearch search = new BlockSearch(block, request.ranking(), collector, context);
    IndexShape index = request.index();
    // A query of the wrong length is an error only if some row qualifies, which the exact search's
    // scan finds out.
    if (index == null || !block.lengths().equals(Set.of(index.dimension()))) {
      exact(search, block.present());
    } else if (table.qualifyingRows() > 0) {
      approximate(search, block.searchable(metric, index.dimension()), index);
    }
    search.rankCandidates();
  }

  private void approximate(BlockSearch search, int[] queries, IndexShape index) {
    if (queries.length == 0) {
      return;
    }
    Probes probes = Router.ruleFor(request, index, table);
    switch (strategy(queries.length, index, probes.lists())) {
      case BATCHED -> batched(search, queries, index, probes);
      case PROBE -> probe(search, queries, index, probes);
      case EXACT, AUTO -> exact(search, queries);
    }
  }

  private Strategy strategy(int queries, IndexShape index, int probes) {
    Strategy forced = request.parameters().strategy();
    if (forced != Strategy.AUTO) {
      return index.resolve(forced);
    }
    return new CostModel(
            queries,
            index,
            probes,
            request.candidates(index.quantized()),
            table.scannedRows(),
            table.qualifyingRows(),
            table.unindexedRows(),
            segmentKeys().stream().mapToLong(cache::bytesOf).sum(),
            budget,
            Kernels.isSimd())
        .cheapest();
  }

  private void exact(BlockSearch search, int[] queries) {
    context.counters().add(Counter.EXACT_QUERIES, queries.length);
    scorerFor(search)
        .scoreScan(sink -> table.scan(table.slices(), sink), table.scannedRows(), queries);
  }

  private void batched(BlockSearch search, int[] queries, IndexShape index, Probes first) {
    context.counters().add(Counter.BATCHED_QUERIES, queries.length);
    ChunkScorer scorer = scorerFor(search);
    int[] unfinished = queries;
    // The lists' counts may include rows that match nothing, so a query can still come up short.
    for (Probes probes = first; unfinished.length > 0; probes = probes.widened()) {
      for (Clustering clustering : table.clusterings()) {
        searchLists(search.queries(), unfinished, clustering, probes, index, scorer);
      }
      scorer.scoreScan(
          sink -> table.scan(table.unindexedSlices(), sink), table.unindexedRows(), unfinished);
      if (probes.lists() >= index.lists()) {
        return;
      }
      unfinished = search.resetUnfinished(unfinished);
    }
  }

  private void searchLists(
      QueryBlock block,
      int[] queries,
      Clustering clustering,
      Probes probes,
      IndexShape index,
      ChunkScorer scorer) {
    SegmentSearch.Shared shared =
        new SegmentSearch.Shared(index, segmentKeys(), metric, cache, budget, context);
    Router router = new Router(table, clustering, context);
    long maxVisits = budget.taskBytes() / BYTES_PER_VISIT;
    int step = (int) Math.max(1, maxVisits / clustering.lists());
    for (int next = 0; next < queries.length; ) {
      ListVisits visits = new ListVisits(clustering.lists());
      for (; next < queries.length && visits.pairs() < maxVisits; next += step) {
        router.route(
            block,
            Arrays.copyOfRange(queries, next, Math.min(queries.length, next + step)),
            probes,
            (query, lists, depth) -> visits.add(query, lists));
      }
      List<SegmentSearch> segments =
          clustering.segments().stream()
              .map(
                  segment -> new SegmentSearch(segment, clustering.lists(), shared, visits, scorer))
              .toList();
      segments.forEach(SegmentSearch::begin);
      segments.forEach(SegmentSearch::finish);
    }
  }

  /**
   * Runs one native search for each query. Lance only supplies candidates, which are ranked here in
   * double precision, so that scores do not depend on the strategy.
   */
  private void probe(BlockSearch search, int[] queries, IndexShape index, Probes probes) {
    context.counters().add(Counter.PROBED_QUERIES, queries.length);
    QueryBlock block = search.queries();
    int candidates = request.candidates(index.quantized());
    int[] depths = depthsOf(block, queries, probes, index);
    for (int query : queries) {
      context.checkCancelled().run();
      if (metric.isInKernelRange(block.norm(query))) {
        context.counters().add(Counter.LISTS_VISITED, depths[query]);
        // Deduplicate, since two segments that cover the same fragment can both return a row.
        Set<Long> seen = new HashSet<>();
        // Normalize the query, since Lance may round a tiny one to zeros in float16. L2 is the
        // exception, as only its ranking depends on the query's norm.
        table.probe(
            metric == Metric.L2 ? block.vector(query) : block.normalized(query),
            candidates,
            depths[query],
            request.parameters().efSearch(candidates),
            (rowId, vector) -> {
              if (seen.add(rowId)) {
                search.offer(query, rowId, vector);
              }
            });
      }
    }
    int[] unfinished = search.resetUnfinished(queries);
    if (unfinished.length > 0) {
      exact(search, unfinished);
    }
  }

  /**
   * Returns the lists for Lance to probe, by query. Under a filter each may need its own number.
   */
  private int[] depthsOf(QueryBlock block, int[] queries, Probes probes, IndexShape index) {
    int[] depths = new int[block.size()];
    Arrays.fill(depths, probes.lists());
    if (probes.unfilteredLists() > 0
        && table.qualifyingRows() < index.rows() + table.unindexedRows()) {
      for (Clustering clustering : table.clusterings()) {
        new Router(table, clustering, context)
            .route(
                block,
                queries,
                probes,
                (query, lists, depth) -> depths[query] = Math.max(depths[query], depth));
      }
    }
    return depths;
  }

  private ChunkScorer scorerFor(BlockSearch search) {
    return new ChunkScorer(search, table, metric, context.kernel());
  }

  private Set<Object> segmentKeys() {
    return table.clusterings().stream()
        .flatMap(clustering -> clustering.segments().stream())
        .map(IvfSegment::contentKey)
        .collect(toSet());
  }
}
