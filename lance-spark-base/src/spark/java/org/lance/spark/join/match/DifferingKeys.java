package org.lance.spark.join.match;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.lance.spark.core.knn.collect.Limit;
import org.lance.spark.core.knn.collect.MatchPage;
import org.lance.spark.core.knn.collect.NearestK;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.join.task.Queries;
import org.lance.spark.join.task.SearchTask;

/**
 * Leaves out the right rows whose keys do not differ from the left row's. Any number of near rows
 * may share a key, so the search goes deeper for the left rows that come up short. Once a deeper
 * search would not fit in memory, every row is streamed.
 */
final class DifferingKeys {
  private static final int DEPTH_GROWTH = 4;

  /** Searches again for some of a block's queries. */
  interface Deeper {
    Neighbours nearest(int[] queries, int depth);

    /** Compares them with every row. The pages number them from 0. */
    MatchPage.Source all(int[] queries);
  }

  private final MatchFetcher keys;
  private final UnsafeProjection allDiffer;
  private final JoinedRow pair = new JoinedRow();
  private final long maxBytes;

  DifferingKeys(
      List<JoinKey> differing,
      List<Attribute> leftSchema,
      List<Attribute> keyColumns,
      SearchTask task,
      MemoryBudget budget) {
    this.keys = MatchFetcher.of(task, keyColumns, budget);
    this.allDiffer =
        Queries.project(
            differing.stream().map(JoinKey::differs).reduce(And::new).stream().toList(),
            Stream.concat(leftSchema.stream(), keyColumns.stream()).toList());
    this.maxBytes = budget.taskBytes();
  }

  MatchPage filter(List<UnsafeRow> rows, MatchPage page) {
    Neighbours found = page.rows();
    Neighbours.Builder kept = new Neighbours.Builder();
    for (int query = 0; query < found.queries(); query++) {
      for (int rank = 0; rank < found.count(query); rank++) {
        if (passes(rows.get(page.firstQuery() + query), found, query, rank)) {
          kept.add(found.key(query, rank), found.rowId(query, rank));
        }
      }
      kept.endQuery();
    }
    keys.close();
    return new MatchPage(page.firstQuery(), kept.build(), page.goesOn());
  }

  /**
   * Returns the k nearest rows that pass, from those of a search to {@code firstDepth}, and deeper
   * ones.
   */
  Neighbours nearest(List<UnsafeRow> rows, int k, Neighbours first, int firstDepth, Deeper deeper) {
    NearestK kept = new NearestK(rows.size(), Limit.nearest(k));
    int depth = firstDepth;
    int[] unfinished = keep(rows, IntStream.range(0, rows.size()).toArray(), first, depth, kept);
    while (unfinished.length > 0) {
      depth = Math.multiplyExact(depth, DEPTH_GROWTH);
      int groupSize = (int) (maxBytes / QueryBlock.bytesPerQuery(0, depth));
      if (groupSize == 0) {
        keepAll(rows, unfinished, deeper.all(unfinished), kept);
        break;
      }
      IntStream.Builder stillShort = IntStream.builder();
      for (int from = 0; from < unfinished.length; from += groupSize) {
        int[] group =
            Arrays.copyOfRange(unfinished, from, Math.min(unfinished.length, from + groupSize));
        Arrays.stream(keep(rows, group, deeper.nearest(group, depth), depth, kept))
            .forEach(stillShort);
      }
      unfinished = stillShort.build().toArray();
    }
    keys.close();
    return kept.finish();
  }

  /**
   * Copies the matches of some left rows to {@code kept}, and returns the left rows for which a
   * deeper search may find more.
   */
  private int[] keep(
      List<UnsafeRow> rows, int[] group, Neighbours found, int depth, NearestK kept) {
    IntStream.Builder unfinished = IntStream.builder();
    for (int query = 0; query < group.length; query++) {
      int row = group[query];
      kept.clear(row);
      for (int rank = 0; rank < found.count(query) && kept.needsMore(row); rank++) {
        if (passes(rows.get(row), found, query, rank)) {
          kept.collect(row, found.key(query, rank), found.rowId(query, rank));
        }
      }
      if (kept.needsMore(row) && found.count(query) == depth) {
        unfinished.add(row);
      }
    }
    return unfinished.build().toArray();
  }

  private void keepAll(List<UnsafeRow> rows, int[] group, MatchPage.Source pages, NearestK kept) {
    Arrays.stream(group).forEach(kept::clear);
    for (MatchPage page = pages.next(); page != null; page = pages.next()) {
      Neighbours found = page.rows();
      for (int query = 0; query < found.queries(); query++) {
        int row = group[page.firstQuery() + query];
        for (int rank = 0; rank < found.count(query); rank++) {
          if (found.key(query, rank) <= kept.bound(row)
              && passes(rows.get(row), found, query, rank)) {
            kept.collect(row, found.key(query, rank), found.rowId(query, rank));
          }
        }
      }
    }
  }

  private boolean passes(UnsafeRow left, Neighbours found, int query, int rank) {
    return allDiffer.apply(pair.apply(left, keys.rowOf(found, query, rank))).getBoolean(0);
  }
}
