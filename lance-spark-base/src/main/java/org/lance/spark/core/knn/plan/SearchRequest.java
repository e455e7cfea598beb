package org.lance.spark.core.knn.plan;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.knn.collect.Limit;
import org.lance.spark.core.knn.score.Ranking;

/**
 * The search that a join runs for each block of queries.
 *
 * @param index the index to search, or null for an exact search
 */
public record SearchRequest(
    Ranking ranking, Limit limit, SearchParameters parameters, @Nullable IndexShape index)
    implements Serializable {
  public int k() {
    return limit.k();
  }

  /** Returns how many candidates the probe strategy requests from an index. */
  public int candidates(boolean quantized) {
    return parameters.candidates(quantized, ranking.metric(), k());
  }

  public SearchRequest with(Limit other) {
    return new SearchRequest(ranking, other, parameters, index);
  }

  public SearchRequest with(SearchParameters other) {
    return new SearchRequest(ranking, limit, other, index);
  }

  /** Whether the probes are yet to be chosen by measuring the recall. */
  public boolean needsTuning() {
    return index != null && parameters.asksForTuning();
  }
}
