package org.lance.spark.core.knn.search;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * The queries of a block, grouped by the lists that they search. A query's first list is kept
 * apart: searching it before the others gives a tight bound early, which rules out most of their
 * rows.
 */
public final class ListVisits {
  private static final int[] NONE = {};

  private final Group first;
  private final Group later;
  private final BitSet lists = new BitSet();
  private long pairs;

  public ListVisits(int listCount) {
    this.first = new Group(listCount);
    this.later = new Group(listCount);
  }

  public void add(int query, int[] nearestFirst) {
    for (int rank = 0; rank < nearestFirst.length; rank++) {
      (rank == 0 ? first : later).add(nearestFirst[rank], query);
      lists.set(nearestFirst[rank]);
    }
    pairs += nearestFirst.length;
  }

  /** The lists that some query searches. */
  public BitSet lists() {
    return lists;
  }

  /** The number of visits by a query to a list. */
  public long pairs() {
    return pairs;
  }

  /** The queries for which this list is the nearest. */
  public int[] firstTo(int list) {
    return first.of(list);
  }

  public int[] laterTo(int list) {
    return later.of(list);
  }

  public int[] allTo(int list) {
    return IntStream.concat(IntStream.of(firstTo(list)), IntStream.of(laterTo(list))).toArray();
  }

  private static final class Group {
    private final int[][] queries;
    private final int[] counts;

    Group(int lists) {
      this.queries = new int[lists][];
      this.counts = new int[lists];
      Arrays.fill(queries, NONE);
    }

    void add(int list, int query) {
      if (counts[list] == queries[list].length) {
        queries[list] = Arrays.copyOf(queries[list], 2 * counts[list] + 8);
      }
      queries[list][counts[list]++] = query;
    }

    int[] of(int list) {
      if (queries[list].length != counts[list]) {
        queries[list] = Arrays.copyOf(queries[list], counts[list]);
      }
      return queries[list];
    }
  }
}
