package org.lance.spark.core.knn.search;

import java.util.Arrays;
import java.util.stream.LongStream;
import org.lance.spark.core.knn.plan.IndexShape;
import org.lance.spark.core.knn.plan.Probes;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.score.CentroidRanking;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.knn.score.SearchContext;

/**
 * Finds the lists of one clustering that each query searches. Both distributions use it, so they
 * agree.
 */
public final class Router {
  /**
   * Receives a query's lists that have qualifying rows, nearest first, and how many it passed in
   * all.
   */
  public interface Visitor {
    void visit(int query, int[] lists, int depth);
  }

  private final CentroidRanking centroids;
  private final long[] sizes;
  private final long[] qualifying;
  private final double qualifyingShare;
  private final SearchContext context;

  public Router(VectorTable table, Clustering clustering, SearchContext context) {
    this.centroids = table.rankingOf(clustering, context.kernel());
    this.sizes = clustering.sizes();
    this.qualifying = clustering.qualifyingSizes();
    this.qualifyingShare =
        (double) LongStream.of(qualifying).sum() / Math.max(1, LongStream.of(sizes).sum());
    this.context = context;
  }

  /** Returns the rule that a request asks for. It may have to evaluate the filter. */
  public static Probes ruleFor(SearchRequest request, IndexShape index, VectorTable table) {
    long qualifying = table.qualifyingRows();
    if (qualifying <= request.k()) {
      return new Probes(index.lists(), 0, request.k());
    }
    double selectivity = Math.min(1, (double) qualifying / (index.rows() + table.unindexedRows()));
    return request.parameters().rule(index, request.k(), selectivity);
  }

  public void route(QueryBlock block, int[] queries, Probes probes, Visitor visitor) {
    centroids.rank(
        block,
        queries,
        probes.lists(),
        context,
        (query, listAtRank) -> {
          int depth =
              probes.depth(listAtRank, centroids.count(), sizes, qualifying, qualifyingShare);
          int[] lists = new int[depth];
          int count = 0;
          for (int rank = 0; rank < depth; rank++) {
            lists[count] = listAtRank.applyAsInt(rank);
            count += qualifying[lists[count]] > 0 ? 1 : 0;
          }
          visitor.visit(query, count == depth ? lists : Arrays.copyOf(lists, count), depth);
        });
  }
}
