package org.lance.spark.core.knn.plan;

import java.util.function.IntUnaryOperator;

/**
 * Decides how many of its nearest lists a query searches.
 *
 * @param lists the least number
 * @param unfilteredLists the query goes on until it has met about as many qualifying rows as this
 *     many of its nearest lists hold in all. That matters where a filter excludes its neighbourhood
 * @param k the query also goes on until it has met this many qualifying rows
 */
public record Probes(int lists, int unfilteredLists, int k) {
  /** The factor by which the number of lists grows while they hold fewer than k rows. */
  private static final int GROWTH = 4;

  /** Leaves a margin, so that a filter which passes rows at random seldom adds a list. */
  private static final double SHARE_OF_ROWS = 0.8;

  /**
   * A query whose own list is excluded lies outside the qualifying rows, about equally far from
   * many lists.
   */
  private static final int OUTSIDE_FACTOR = 4;

  public Probes widened() {
    return new Probes((int) Math.min(Integer.MAX_VALUE, (long) lists * GROWTH), unfilteredLists, k);
  }

  /**
   * Returns the number of lists for one query.
   *
   * @param ranked how many lists {@code listAtRank} ranks
   * @param sizes the rows of each list
   * @param qualifying how many of them are live and pass the filter
   * @param share the part of all the lists' rows that qualifies
   */
  public int depth(
      IntUnaryOperator listAtRank, int ranked, long[] sizes, long[] qualifying, double share) {
    double wanted = 0;
    for (int rank = 0; rank < Math.min(unfilteredLists, ranked); rank++) {
      wanted += SHARE_OF_ROWS * sizes[listAtRank.applyAsInt(rank)];
    }
    int least =
        ranked > 0
                && isExcluded(
                    sizes[listAtRank.applyAsInt(0)], qualifying[listAtRank.applyAsInt(0)], share)
            ? OUTSIDE_FACTOR * unfilteredLists
            : 0;
    int depth = 0;
    long met = 0;
    while (depth < ranked && (depth < lists || met < wanted)) {
      met += qualifying[listAtRank.applyAsInt(depth++)];
    }
    // The farther away the qualifying rows begin, the more lists are about equally near.
    for (long goal = Math.max(least, 2L * depth - lists); ; goal = (long) depth * GROWTH) {
      while (depth < Math.min(goal, ranked)) {
        met += qualifying[listAtRank.applyAsInt(depth++)];
      }
      if (met >= k || depth == ranked) {
        return depth;
      }
    }
  }

  /**
   * Whether a list passes fewer rows than a filter that chose at random would, by three standard
   * deviations.
   */
  private static boolean isExcluded(long size, long qualifying, double share) {
    return qualifying < size * share - 3 * Math.sqrt(size * share * (1 - share));
  }
}
