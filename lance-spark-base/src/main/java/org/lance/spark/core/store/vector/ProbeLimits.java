package org.lance.spark.core.store.vector;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.lance.spark.core.knn.collect.Limit;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.Ranking;
import org.lance.spark.core.store.index.Indexes;
import org.lance.spark.core.store.ivf.IvfLayout;
import org.lance.spark.core.store.ivf.ListFileSummary;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.StaleEntries;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.InterleavedIds;
import org.lance.spark.core.store.table.Snapshot;

/**
 * The cases in which Lance's own search of an index, the probe strategy, fails or misses
 * neighbours.
 *
 * @param choosesRows whether Spark, or each query's key, decides which rows qualify
 */
record ProbeLimits(SearchRequest request, RowFilter filter, boolean choosesRows) {
  /** The limits of the least that a search can ask for, which are those of the index itself. */
  static ProbeLimits ofOneCandidate(Metric metric) {
    SearchParameters unrefined = new SearchParameters(Strategy.PROBE, 0, 1, 0, 0);
    return new ProbeLimits(
        new SearchRequest(Ranking.of(metric), Limit.nearest(1), unrefined, null),
        RowFilter.NONE,
        false);
  }

  Optional<String> whyNotProbed(Snapshot table, List<IndexSegment> index, IvfLayout layout) {
    if (request.limit().keepsAll()) {
      return Optional.of("Lance's search needs a k");
    }
    if (choosesRows) {
      return Optional.of("Lance cannot tell which rows qualify");
    }
    // Lance's builder leaves a few rows with no link to them, which no effort of a search finds.
    if (layout.hasGraph() && request.candidates(layout.isQuantized()) >= table.countRows()) {
      return Optional.of("Lance's graphs leave rows out, and there is a candidate for every row");
    }
    if (layout.lanceSearchesBadly()) {
      return Optional.of("Lance searches such an index badly by inner product");
    }
    if (ListFileSummary.of(table, index.get(0)).hasRqCodes()
        && (!filter.isNone() || !isWholeTable(table, index))) {
      return Optional.of(
          "Lance searches such an index badly beside filtered, deleted or unindexed rows");
    }
    if (table.hasStableRowIds() && StaleEntries.mayExist(table, index)) {
      return Optional.of("Lance would find updated rows by their old vectors; run OPTIMIZE INDEX");
    }
    if (filter.readsLists(table)) {
      return Optional.of("Lance can fail to read the arrays or maps in the filter");
    }
    // Lance cannot be told which of a column's indexes to search.
    List<IndexSegment> onColumn = table.indexSegmentsOn(index.get(0).columns().get(0));
    if (InterleavedIds.affect(table, onColumn)) {
      return Optional.of(InterleavedIds.FAULT);
    }
    return onColumn.stream()
        .filter(segment -> Indexes.isForeign(table, segment))
        .findAny()
        .map(foreign -> "Lance might search " + foreign.name() + ", which has a newer format");
  }

  /** Otherwise Lance masks some rows, and then decodes each RQ code from the wrong bytes. */
  private static boolean isWholeTable(Snapshot table, List<IndexSegment> index) {
    Set<Integer> covered =
        index.stream().flatMap(segment -> segment.fragments().stream()).collect(toSet());
    return table.fragments().size() == covered.size()
        && table.fragments().stream()
            .allMatch(fragment -> fragment.deletedRows() == 0 && covered.contains(fragment.id()));
  }
}
