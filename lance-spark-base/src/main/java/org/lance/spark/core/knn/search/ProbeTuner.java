package org.lance.spark.core.knn.search;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.LongPredicate;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.lance.spark.core.knn.collect.Limit;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.plan.IndexShape;
import org.lance.spark.core.knn.plan.Probes;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.knn.score.SearchContext;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Finds the fewest probes that reach a recall, on a sample of queries whose true neighbours are
 * known.
 */
public final class ProbeTuner {
  /** The recall of all the queries should be no further below the target than this. */
  private static final double TOLERANCE = 0.01;

  /** The standard errors of the sample's recall that must fit into the tolerance. */
  private static final double STANDARD_ERRORS = 2.5;

  /**
   * With fewer sampled queries than this that have a row within the bound, their recall tells
   * little.
   */
  private static final int MIN_MATCHED_QUERIES = 100;

  private static final int MAX_QUERIES = 1000;
  private static final int MAX_NEIGHBOURS = 100_000;

  /** A number of probes, and the recall that it gave on the sample. */
  public record Choice(int probes, double recall) implements Serializable {}

  /**
   * Tells, after a search with some number of probes, whether it found a query's neighbour of a
   * rank.
   */
  private interface Found {
    boolean has(int query, int rank);
  }

  private record Place(int clustering, int list) {}

  private final SearchRequest request;
  private final IndexShape index;
  private final VectorTable table;
  private final QueryBlock sample;
  private final Neighbours truth;
  private final int ignoredRanks;

  /** For each query, the end of the ranks that count. */
  private final int[] endRanks;

  private final SearchContext context;

  /**
   * Creates a tuner. The truth holds the k nearest rows, whatever the bound. The first {@code
   * ignoredRanks} neighbours of each query do not count.
   */
  public ProbeTuner(
      SearchRequest request,
      VectorTable table,
      QueryBlock sample,
      Neighbours truth,
      int ignoredRanks,
      SearchContext context) {
    this.request = request.with(Limit.nearest(request.k()));
    this.index = requireNonNull(request.index());
    this.table = table;
    this.sample = sample;
    this.truth = truth;
    this.ignoredRanks = ignoredRanks;
    this.context = context;
    this.endRanks = endRanks(request.limit());
  }

  /**
   * Counts the rows within the bound. Where those are rare, as duplicates are, each query's nearest
   * row stands in for them. It is farther away, and so no easier to find.
   */
  private int[] endRanks(Limit limit) {
    int[] ends = new int[truth.queries()];
    Arrays.setAll(
        ends,
        query ->
            (int)
                IntStream.range(0, truth.count(query))
                    .filter(rank -> truth.key(query, rank) <= limit.maxKey())
                    .count());
    if (IntStream.of(ends).filter(end -> end > ignoredRanks).count() < MIN_MATCHED_QUERIES) {
      Arrays.setAll(
          ends, query -> Math.min(truth.count(query), Math.max(ends[query], ignoredRanks + 1)));
    }
    return ends;
  }

  /**
   * Returns how many queries to sample. A smaller sample is taken to be all the queries there are.
   */
  public static int sampleSize(int k) {
    return Math.max(16, Math.min(MAX_QUERIES, MAX_NEIGHBOURS / k));
  }

  /**
   * Tunes the batched strategy. It finds a neighbour exactly when it probes the neighbour's list,
   * so no vector needs to be read.
   */
  public Choice forBatches() {
    Map<Long, Place> places = placesOfTruth();
    List<Router> routers =
        table.clusterings().stream()
            .map(clustering -> new Router(table, clustering, context))
            .toList();
    return fewest(
        probes -> {
          Probes rule = Router.ruleFor(withProbes(probes), index, table);
          BitSet[][] probed = new BitSet[routers.size()][sample.size()];
          for (int i = 0; i < routers.size(); i++) {
            BitSet[] ofQuery = probed[i];
            routers
                .get(i)
                .route(
                    sample,
                    sample.present(),
                    rule,
                    (query, lists, depth) -> {
                      ofQuery[query] = new BitSet();
                      IntStream.of(lists).forEach(ofQuery[query]::set);
                    });
          }
          return (query, rank) -> {
            Place place = places.get(truth.rowId(query, rank));
            // A row that is in no list is scanned.
            return place == null || probed[place.clustering][query].get(place.list);
          };
        });
  }

  /** Tunes any strategy, by running it. A row that ties with a true neighbour counts as found. */
  public Choice byRunning(Function<SearchRequest, NearestSearch> searchOf) {
    return fewest(
        probes -> {
          Neighbours found = searchOf.apply(withProbes(probes)).search(sample);
          return (query, rank) ->
              rank < found.count(query)
                  && found.key(query, rank) <= truth.key(query, truth.count(query) - 1);
        });
  }

  private Map<Long, Place> placesOfTruth() {
    Roaring64NavigableMap wanted = new Roaring64NavigableMap();
    for (int query = 0; query < truth.queries(); query++) {
      for (int rank = 0; rank < truth.count(query); rank++) {
        wanted.addLong(truth.rowId(query, rank));
      }
    }
    Map<Long, Place> places = new HashMap<>();
    for (int i = 0; i < table.clusterings().size(); i++) {
      int clustering = i;
      for (IvfSegment segment : table.clusterings().get(i).segments()) {
        LongPredicate qualifying = segment.qualifying();
        segment.forEachEntry(
            (list, rowId) -> {
              if (wanted.contains(rowId) && qualifying.test(rowId)) {
                places.put(rowId, new Place(clustering, list));
              }
            });
      }
    }
    return places;
  }

  /** Doubles the probes until they are enough, and then bisects. */
  private Choice fewest(IntFunction<Found> search) {
    int tooFew = 0;
    int probes = 1;
    Recall recall = recallOf(search.apply(probes));
    while (!isEnough(recall) && probes < index.lists()) {
      tooFew = probes;
      probes = Math.min(index.lists(), 2 * probes);
      recall = recallOf(search.apply(probes));
    }
    while (isEnough(recall) && probes - tooFew > 1) {
      int middle = (probes + tooFew) / 2;
      Recall there = recallOf(search.apply(middle));
      if (isEnough(there)) {
        probes = middle;
        recall = there;
      } else {
        tooFew = middle;
      }
    }
    return new Choice(probes, recall.mean);
  }

  private record Recall(double mean, double standardError) {}

  private boolean isEnough(Recall recall) {
    double target = request.parameters().targetRecall();
    return recall.mean >= target
        && recall.mean - STANDARD_ERRORS * recall.standardError >= target - TOLERANCE;
  }

  private Recall recallOf(Found found) {
    double[] shares =
        IntStream.range(0, truth.queries())
            .filter(query -> endRanks[query] > ignoredRanks)
            .mapToDouble(
                query ->
                    IntStream.range(ignoredRanks, endRanks[query])
                        .map(rank -> found.has(query, rank) ? 1 : 0)
                        .average()
                        .orElseThrow())
            .toArray();
    double mean = DoubleStream.of(shares).average().orElse(1);
    double variance =
        DoubleStream.of(shares).map(share -> (share - mean) * (share - mean)).average().orElse(0);
    return new Recall(
        mean,
        sample.size() < sampleSize(request.k())
            ? 0
            : Math.sqrt(variance / Math.max(1, shares.length)));
  }

  private SearchRequest withProbes(int probes) {
    return request.with(request.parameters().withNprobes(probes));
  }
}
