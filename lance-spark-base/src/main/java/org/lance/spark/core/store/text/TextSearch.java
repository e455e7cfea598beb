package org.lance.spark.core.store.text;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.arrow.vector.Float4Vector;
import org.jspecify.annotations.Nullable;
import org.lance.ipc.FullTextQuery;
import org.lance.ipc.ScanOptions;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.NativeScan;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.RowSizes;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * Searches a column's text: in the table's index, in a {@link ScratchIndex}, or in both. It may
 * find rows that were not asked for, and rows that are deleted.
 */
final class TextSearch implements AutoCloseable {
  static final long NO_LIMIT = Long.MAX_VALUE;

  private final Snapshot table;
  private final TextIndex index;
  private final Runnable checkCancelled;

  /** The fragments to search in the table's index. */
  private final List<FragmentInfo> inPlace;

  private final RowFilter prefilter;
  private final @Nullable ScratchIndex scratch;

  private TextSearch(
      Snapshot table,
      TextIndex index,
      List<FragmentSlices> wanted,
      List<FragmentSlices> unindexed,
      boolean needsScores,
      RowFilter prefilter,
      Runnable checkCancelled) {
    this.table = table;
    this.index = index;
    this.prefilter = prefilter;
    this.checkCancelled = checkCancelled;
    List<FragmentInfo> covered =
        wanted.stream().map(FragmentSlices::fragment).filter(index::covers).distinct().toList();
    boolean borrows =
        (needsScores && !unindexed.isEmpty()) || (!covered.isEmpty() && !canSearchInPlace());
    this.inPlace = borrows ? List.of() : covered;
    if (!borrows && unindexed.isEmpty()) {
      this.scratch = null;
      return;
    }
    this.scratch =
        borrows ? ScratchIndex.borrowing(table, index) : new ScratchIndex(index.settings());
    try {
      scratch.addAll(table, index.column(), unindexed, checkCancelled);
      scratch.finish();
    } catch (RuntimeException e) {
      scratch.close();
      throw e;
    }
  }

  /** Opens a search of some slices, whose scores mean nothing. */
  static TextSearch forMatching(
      Snapshot table, TextIndex index, List<FragmentSlices> slices, Runnable checkCancelled) {
    List<FragmentSlices> unindexed =
        slices.stream().filter(each -> !index.covers(each.fragment())).toList();
    return new TextSearch(table, index, slices, unindexed, false, RowFilter.NONE, checkCancelled);
  }

  /** Opens a search whose scores do not depend on the scan's filter. */
  static TextSearch forRanking(
      Snapshot table,
      TextIndex index,
      PlannedScan rows,
      boolean indexedOnly,
      Runnable checkCancelled) {
    List<FragmentSlices> unindexed =
        table.fragments().stream()
            .filter(fragment -> !indexedOnly && !index.covers(fragment))
            .map(FragmentSlices::whole)
            .toList();
    return new TextSearch(
        table,
        index,
        rows.slices().slices(),
        unindexed,
        true,
        rows.filter().readsLists(table) ? RowFilter.NONE : rows.filter(),
        checkCancelled);
  }

  /**
   * Passes on the hits, a batch at a time. With a limit, they are the best.
   *
   * @return how many Lance has found. If that is below the limit, there are no more
   */
  long run(Clause clause, long limit, Consumer<List<Hit>> action) {
    Consumer<List<Hit>> cancellable = action.andThen(hits -> checkCancelled.run());
    if (scratch == null) {
      return runInPlace(clause, limit, cancellable);
    }
    return scratch.run(clause, limit, cancellable)
        + runInPlace(
            clause,
            limit,
            hits ->
                cancellable.accept(
                    hits.stream().filter(hit -> !scratch.owns(hit.rowId())).toList()));
  }

  static long scan(
      Snapshot table,
      ScanOptions.Builder options,
      FullTextQuery query,
      long limit,
      Consumer<List<Hit>> action) {
    options.fullTextQuery(query).prefilter(true);
    if (limit != NO_LIMIT) {
      options.limit(limit);
    }
    long found = 0;
    try (NativeScan scan = new NativeScan(table, options.build())) {
      while (scan.next()) {
        long[] ids = Longs.of(scan.batch().getVector(Columns.ROW_ID));
        Float4Vector scores = (Float4Vector) scan.batch().getVector("_score");
        action.accept(
            IntStream.range(0, ids.length).mapToObj(i -> new Hit(ids[i], scores.get(i))).toList());
        found += ids.length;
      }
    }
    return found;
  }

  @Override
  public void close() {
    if (scratch != null) {
      scratch.close();
    }
  }

  /** Lance searches unindexed rows too, unless it is given a list of fragments. */
  private boolean canSearchInPlace() {
    return index.whyBorrowed(table).isEmpty()
        && (takesPrefilter() || table.fragments().stream().allMatch(index::covers));
  }

  /** With a filter or a list of fragments, Lance finds only the first segment's rows. */
  private boolean takesPrefilter() {
    return index.segments().size() == 1;
  }

  private long runInPlace(Clause clause, long limit, Consumer<List<Hit>> action) {
    if (inPlace.isEmpty()) {
      return 0;
    }
    ScanSpec ids = ScanSpec.ofIds(takesPrefilter() ? prefilter : RowFilter.NONE, Columns.ROW_ID);
    ScanOptions.Builder options =
        ids.options(table.schema())
            .batchSize(RowSizes.batchRows(table, inPlace, ids.filter().columns(), ids.batchRows()));
    if (takesPrefilter() && inPlace.size() < table.fragments().size()) {
      options.fragmentIds(inPlace.stream().map(FragmentInfo::id).toList());
    }
    return scan(table, options, clause.on(LanceNames.inIndexCall(index.column())), limit, action);
  }
}
