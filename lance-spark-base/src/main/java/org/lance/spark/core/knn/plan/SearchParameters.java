package org.lance.spark.core.knn.plan;

import java.io.Serializable;
import org.lance.spark.core.knn.score.Metric;

/**
 * The parameters of an approximate search. Zero selects a parameter's default.
 *
 * @param nprobes the number of IVF lists that each query searches
 * @param refineFactor the probe strategy re-ranks k times this many candidates by their full
 *     vectors
 * @param ef the size of the probe strategy's candidate list in an HNSW graph
 * @param targetRecall unless {@code nprobes} is set, it is chosen by measuring, to reach this
 *     recall
 */
public record SearchParameters(
    Strategy strategy, int nprobes, int refineFactor, int ef, double targetRecall)
    implements Serializable {
  public static final SearchParameters DEFAULTS = new SearchParameters(Strategy.AUTO, 0, 0, 0, 0);
  public static final int MAX_CANDIDATES = 1_000_000;

  private static final int QUANTIZED_REFINE_FACTOR = 10;
  private static final int MIN_CANDIDATES = 50;

  public SearchParameters withStrategy(Strategy other) {
    return new SearchParameters(other, nprobes, refineFactor, ef, targetRecall);
  }

  /** Returns these parameters, with the others' in place of the numbers that are not set. */
  public SearchParameters orElse(SearchParameters others) {
    return new SearchParameters(
        strategy,
        nprobes > 0 ? nprobes : others.nprobes,
        refineFactor > 0 ? refineFactor : others.refineFactor,
        ef > 0 ? ef : others.ef,
        targetRecall > 0 ? targetRecall : others.targetRecall);
  }

  /** Whether the probes are to be chosen by measuring. */
  public boolean asksForTuning() {
    return targetRecall > 0 && nprobes == 0;
  }

  public SearchParameters withNprobes(int other) {
    return new SearchParameters(strategy, other, refineFactor, ef, targetRecall);
  }

  /**
   * Returns the rule for each query's lists. Only the default adapts to where the qualifying rows
   * are.
   */
  public Probes rule(IndexShape index, int k, double selectivity) {
    return new Probes(probes(index, k, selectivity), nprobes > 0 ? 0 : probes(index, k, 1), k);
  }

  /**
   * Returns the number of IVF lists to search. A filter leaves fewer rows in each list, so more
   * lists are needed to see as many rows. A large k needs enough lists to contain a few times k
   * rows.
   */
  public int probes(IndexShape index, int k, double selectivity) {
    if (nprobes > 0) {
      return Math.min(nprobes, index.lists());
    }
    double forRecall = Math.max(8, Math.sqrt(index.lists()));
    double forK = 4.0 * k * index.lists() / Math.max(1, index.rows());
    return (int) Math.min(index.lists(), Math.ceil(Math.max(forRecall, forK) / selectivity));
  }

  /**
   * Returns how many candidates the probe strategy requests from the index. The inner product gets
   * the most, because quantized codes approximate it worst.
   */
  int candidates(boolean quantized, Metric metric, int k) {
    long wanted = k;
    if (refineFactor > 0) {
      wanted *= refineFactor;
    } else if (quantized) {
      wanted =
          Math.max(
              MIN_CANDIDATES, wanted * QUANTIZED_REFINE_FACTOR * (metric == Metric.DOT ? 4 : 1));
    }
    return (int) Math.min(wanted, MAX_CANDIDATES);
  }

  /** Returns the {@code ef} of an HNSW search. Lance refuses one below the number of candidates. */
  public int efSearch(int candidates) {
    return Math.max(candidates, ef > 0 ? ef : Math.max(MIN_CANDIDATES, candidates * 3 / 2));
  }
}
