package org.lance.spark.read;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.lance.spark.convert.SortColumns;
import org.lance.spark.convert.read.GatheredColumn;
import org.lance.spark.convert.read.Projection;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.table.Snapshot;

/** Merges the sorted runs of one partition key. Its batches are views of theirs. */
final class MergingReader extends SplitReader {
  private final Projection projection;
  private final ScanSpec spec;
  private final List<Run> runs = new ArrayList<>();
  private final PriorityQueue<Run> byNextRow;

  /** The runs whose batch is used up. It is freed only when Spark asks for more. */
  private final List<Run> spent = new ArrayList<>();

  MergingReader(Snapshot snapshot, ReaderFactory plan, Split.Keyed split) {
    super(snapshot);
    this.projection = plan.projection();
    this.spec = plan.spec();
    Comparator<InternalRow> order = SortColumns.comparator(plan.order(), projection.schema());
    this.byNextRow = new PriorityQueue<>((a, b) -> order.compare(a.row(), b.row()));
    Map<Integer, FragmentSlices> byId =
        split.slices().stream().collect(toMap(some -> some.fragment().id(), some -> some));
    for (List<Integer> run : split.runs()) {
      runs.add(
          new Run(runs.size(), run.stream().filter(byId::containsKey).map(byId::get).iterator()));
    }
    spent.addAll(runs);
  }

  @Override
  Optional<ColumnarBatch> nextBatch() {
    spent.stream().filter(Run::advance).forEach(byNextRow::add);
    spent.clear();
    if (byNextRow.size() <= 1) {
      return Optional.ofNullable(byNextRow.poll()).map(this::restOf);
    }
    int[] sources = new int[spec.batchRows()];
    int[] rows = new int[sources.length];
    int count = 0;
    while (count < rows.length && spent.isEmpty()) {
      Run first = byNextRow.remove();
      sources[count] = first.number;
      rows[count++] = first.next++;
      (first.next < first.batch().numRows() ? byNextRow : spent).add(first);
    }
    return Optional.of(gather(sources, rows, count));
  }

  private ColumnarBatch restOf(Run last) {
    spent.add(last);
    int count = last.batch().numRows() - last.next;
    if (last.next == 0) {
      ColumnarBatch whole = last.batch();
      last.batch = null;
      return whole;
    }
    int[] sources = new int[count];
    Arrays.fill(sources, last.number);
    return gather(sources, IntStream.range(last.next, last.next + count).toArray(), count);
  }

  private ColumnarBatch gather(int[] sources, int[] rows, int count) {
    ColumnVector[] columns = new ColumnVector[projection.schema().length()];
    Arrays.setAll(
        columns,
        i ->
            new GatheredColumn(
                projection.schema().fields()[i].dataType(),
                runs.stream()
                    .map(run -> run.batch == null ? null : run.batch.column(i))
                    .toArray(ColumnVector[]::new),
                sources,
                rows,
                count));
    return new ColumnarBatch(columns, count);
  }

  @Override
  void closeScan() {
    runs.forEach(Run::close);
  }

  /** Reads a run's fragments one after another. */
  private final class Run {
    private final int number;
    private final Iterator<FragmentSlices> fragments;
    private @Nullable SliceReader scan;
    private @Nullable ColumnarBatch batch;
    private int next;

    Run(int number, Iterator<FragmentSlices> fragments) {
      this.number = number;
      this.fragments = fragments;
    }

    ColumnarBatch batch() {
      return requireNonNull(batch);
    }

    InternalRow row() {
      return batch().getRow(next);
    }

    boolean advance() {
      closeBatch();
      while (scan == null || !scan.next()) {
        close();
        if (!fragments.hasNext()) {
          return false;
        }
        scan = new SliceReader(snapshot, spec, List.of(fragments.next()));
      }
      batch = projection.view(snapshot, scan.batch());
      next = 0;
      return true;
    }

    void close() {
      try (SliceReader ended = scan) {
        scan = null;
        closeBatch();
      }
    }

    private void closeBatch() {
      if (batch != null) {
        batch.close();
        batch = null;
      }
    }
  }
}
