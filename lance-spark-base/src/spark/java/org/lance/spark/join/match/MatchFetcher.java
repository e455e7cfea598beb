package org.lance.spark.join.match;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.convert.read.Projection;
import org.lance.spark.core.knn.collect.Neighbours;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.Counters;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.FetchPlan;
import org.lance.spark.core.store.scan.FetchedRows;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.join.task.SearchTask;

/**
 * Fetches the right rows of a block's matches by row id, after the search. Each fetch covers as
 * many upcoming matches as fit in memory, and reads each distinct row once. If the rows are narrow
 * and a good part of them match, one scan reads them all instead.
 */
public final class MatchFetcher implements AutoCloseable {
  /** A fetched row is copied three times: in native memory, on the heap and in Arrow buffers. */
  private static final int COPIES = 3;

  /** The memory for each row id, which is passed to Lance as a boxed Long. */
  private static final int BYTES_PER_ID = 48;

  // Fetching a row by its id takes as long as scanning some fifty rows of up to this width.
  private static final int MAX_SCANNED_ROW_BYTES = 64;
  private static final int MAX_SCANNED_ROWS_PER_MATCH = 8;

  private final Snapshot table;
  private final Projection columns;
  private final long maxBytes;
  private final long usualMatches;
  private final Counters counters;

  /** How many matches a fetch covers. It is fewer than usual while their rows are wide. */
  private long matches;

  private final List<FragmentSlices> slices;
  private final long rowsInSlices;
  private final HeldRows held;
  private boolean mayScan;

  /** Creates a fetcher, which is closed when the task ends. */
  public static MatchFetcher of(SearchTask task, List<Attribute> columns, MemoryBudget budget) {
    MatchFetcher fetcher =
        new MatchFetcher(
            task.table().snapshot(),
            task.table().slices(),
            columns,
            budget.taskBytes(),
            task.context().counters());
    task.closeAtEnd(fetcher::close);
    return fetcher;
  }

  public MatchFetcher(
      Snapshot table,
      List<FragmentSlices> slices,
      List<Attribute> columns,
      long maxBytes,
      Counters counters) {
    this.table = table;
    this.slices = slices;
    this.rowsInSlices = slices.stream().mapToLong(FragmentSlices::estimatedLiveRows).sum();
    this.columns = Projection.of(DataTypeUtils.fromAttributes(Scala.list(columns)), table);
    this.held = new HeldRows(table, this.columns);
    this.maxBytes = maxBytes;
    long rowBytes = RowWidth.of(table, this.columns.storedColumns());
    this.usualMatches = Math.max(1, maxBytes / (COPIES * rowBytes + BYTES_PER_ID));
    this.matches = usualMatches;
    this.mayScan =
        rowBytes <= MAX_SCANNED_ROW_BYTES
            && rowsInSlices * (rowBytes + HeldRows.BYTES_PER_ROW) <= maxBytes;
    this.counters = counters;
  }

  /** The right row of a match; valid until the next call. */
  public InternalRow rowOf(Neighbours neighbours, int query, int rank) {
    if (columns.paths().isEmpty()) {
      return InternalRow.empty();
    }
    InternalRow row;
    boolean scanned = false;
    while ((row = held.find(neighbours.rowId(query, rank))) == null) {
      held.close();
      if (mayScan && !scanned && isDense(neighbours)) {
        scanned = true;
        scan();
      } else {
        fetch(upcoming(neighbours, query, rank));
      }
    }
    return row;
  }

  @Override
  public void close() {
    held.close();
  }

  private boolean isDense(Neighbours neighbours) {
    return (long) neighbours.size() * MAX_SCANNED_ROWS_PER_MATCH >= rowsInSlices;
  }

  /**
   * Reads every row that may match, and keeps them until the task ends, unless they turn out not to
   * fit.
   */
  private void scan() {
    ScanSpec all =
        new ScanSpec(columns.paths(), RowFilter.NONE, RowWidth.batchRows(MAX_SCANNED_ROW_BYTES))
            .withRowIds();
    try (SliceReader reader = new SliceReader(table, all, slices)) {
      while (reader.next()) {
        long[] ids = Longs.of(reader.batch().getVector(Columns.ROW_ID));
        VectorSchemaRoot kept = reader.takeBatch();
        held.add(ids, kept, kept::close);
        counters.add(Counter.ROWS_FETCHED, ids.length);
        if (held.bytes() > maxBytes) {
          mayScan = false;
          held.close();
          return;
        }
      }
    }
    held.index();
  }

  /** Returns the distinct ids of the next matches, sorted. */
  private long[] upcoming(Neighbours neighbours, int firstQuery, int firstRank) {
    LongStream.Builder wanted = LongStream.builder();
    long left = matches;
    for (int query = firstQuery; query < neighbours.queries() && left > 0; query++) {
      for (int rank = query == firstQuery ? firstRank : 0;
          rank < neighbours.count(query) && left > 0;
          rank++, left--) {
        wanted.add(neighbours.rowId(query, rank));
      }
    }
    long[] sorted = wanted.build().sorted().toArray();
    return IntStream.range(0, sorted.length)
        .filter(i -> i == 0 || sorted[i] != sorted[i - 1])
        .mapToLong(i -> sorted[i])
        .toArray();
  }

  /** Fetches the rows. If they turn out not to fit, it keeps none, and lowers {@link #matches}. */
  private void fetch(long[] ids) {
    int fetched = 0;
    for (long[] part : FetchPlan.parts(table, ids, columns.paths(), maxBytes)) {
      if (held.bytes() > maxBytes / 2) {
        held.close();
        matches = Math.max(1, fetched / 2);
        return;
      }
      FetchedRows rows = new FetchedRows(table, part, columns.paths());
      held.add(part, rows.batch(), rows::close);
      counters.add(Counter.ROWS_FETCHED, part.length);
      fetched += part.length;
    }
    held.index();
    if (held.bytes() < maxBytes / 4) {
      matches = Math.min(usualMatches, 2 * matches);
    }
  }
}
