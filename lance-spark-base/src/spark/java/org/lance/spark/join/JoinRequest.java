package org.lance.spark.join;

import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.function.Supplier;
import org.lance.spark.config.Options;
import org.lance.spark.core.knn.collect.Limit;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.Ranking;

/**
 * The user's arguments to a nearest-neighbour join, but for its columns.
 *
 * @param ranking if empty, that of the metric of the column's index, or else L2
 * @param k if empty, a left row gets all the rows that are {@code within}
 * @param outer whether a left row with no match is kept
 * @param strategy if empty, the session's
 * @param given the parameters that override the session's. Their strategy is not used
 */
public record JoinRequest(
    Optional<Ranking> ranking,
    OptionalInt k,
    OptionalDouble within,
    boolean outer,
    Optional<Strategy> strategy,
    SearchParameters given) {
  public static final int DEFAULT_K = 10;
  public static final int MAX_K = 100_000;

  public JoinRequest {
    if (k.isEmpty() && within.isEmpty()) {
      k = OptionalInt.of(DEFAULT_K);
    }
  }

  public static double checkedWithin(double bound) {
    if (!Float.isFinite((float) bound)) {
      throw Options.invalid("within", Double.toString(bound), "a finite distance or similarity");
    }
    return bound;
  }

  /** Returns the search for {@code extraRows} more rows than the result has. */
  SearchRequest search(Supplier<Metric> defaultMetric, SearchParameters session, int extraRows) {
    Ranking chosen = ranking.orElseGet(() -> Ranking.of(defaultMetric.get()));
    if (chosen.metric() == Metric.L2 && within.orElse(0) < 0) {
      throw Options.invalid(
          "within", Double.toString(within.orElseThrow()), "at least 0 for the metric l2");
    }
    double maxKey =
        within.isPresent()
            ? chosen.metric().maxKeyOf((float) within.getAsDouble())
            : Double.POSITIVE_INFINITY;
    return new SearchRequest(
        chosen,
        k.isPresent()
            ? new Limit(k.getAsInt() + extraRows, maxKey, false)
            : Limit.allWithin(maxKey),
        given.orElse(session).withStrategy(strategy.orElse(session.strategy())),
        null);
  }
}
