package org.lance.spark.core.store.text;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.PassingRows;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.Snapshot;

/**
 * Finds the rows whose text in one column scores best for a query, by BM25.
 *
 * @param rows only these qualify
 * @param indexedOnly whether to leave out the rows that the index does not cover
 */
public record TextRanking(PlannedScan rows, ColumnPath column, String text, boolean indexedOnly)
    implements Serializable {

  /** Returns the best k of the rows that also pass {@code isChosen}. */
  public List<Hit> top(int k, LongPredicate isChosen, Runnable checkCancelled) {
    List<Hit> best = new ArrayList<>();
    try (Snapshot table = Caches.SESSIONS.open(rows.snapshot())) {
      TextIndex index = TextIndex.of(table, column);
      List<FragmentSlices> slices =
          rows.slices().slices().stream()
              .filter(each -> !indexedOnly || index.covers(each.fragment()))
              .toList();
      if (text.isEmpty() || slices.isEmpty()) {
        return best;
      }
      PassingRows passing = new PassingRows(table, rows.filter(), slices);
      Consumer<List<Hit>> offer = hits -> offer(hits, best, k, isChosen, passing);
      try (TextSearch search =
          TextSearch.forRanking(table, index, rows, indexedOnly, checkCancelled)) {
        // Each deeper search is cheap beside the last, which makes Lance rank every hit.
        for (long limit : new long[] {k, 32L * k, 1024L * k, TextSearch.NO_LIMIT}) {
          if (search.run(new Clause.AnyWord(text), limit, offer) < limit || best.size() == k) {
            break;
          }
        }
      }
    }
    return best;
  }

  private static void offer(
      List<Hit> hits, List<Hit> best, int k, LongPredicate isChosen, PassingRows passing) {
    float toBeat = best.size() == k ? best.get(k - 1).value() : Float.NEGATIVE_INFINITY;
    List<Hit> candidates =
        hits.stream().filter(hit -> hit.value() > toBeat && isChosen.test(hit.rowId())).toList();
    if (!candidates.isEmpty()) {
      LongPredicate passes = passing.among(Hit.idsOf(candidates));
      List<Hit> merged =
          Hit.best(
              Stream.concat(
                  best.stream(), candidates.stream().filter(hit -> passes.test(hit.rowId()))),
              Hit.HIGHEST_FIRST,
              k);
      best.clear();
      best.addAll(merged);
    }
  }
}
