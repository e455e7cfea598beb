package org.lance.spark.read;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.lance.spark.convert.read.Projection;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.table.Snapshot;

/** Reads a split's rows as batches that are views of Lance's own memory. */
final class BatchReader extends SplitReader {
  private final Projection projection;
  private final MatchColumns matches;
  private final ScanSpec spec;
  private final List<FragmentSlices> slices;
  private final Pushdown pushdown;
  private long rowsLeft;
  private MatchColumns.@Nullable Found found;
  private @Nullable SliceReader scan;

  BatchReader(Snapshot snapshot, ReaderFactory plan, List<FragmentSlices> slices) {
    super(snapshot);
    this.projection = plan.projection();
    this.matches = plan.matches();
    this.spec = plan.spec();
    this.slices = slices;
    this.pushdown = plan.pushdown();
    this.rowsLeft = pushdown instanceof Pushdown.Limit first ? first.limit() : Long.MAX_VALUE;
  }

  @Override
  Optional<ColumnarBatch> nextBatch() {
    if (found == null || scan == null) {
      found = matches.new Found(snapshot, slices);
      scan =
          pushdown instanceof Pushdown.TopN top
              ? new TopRows(top, projection.schema(), snapshot).read(spec, slices)
              : found.read(spec);
    }
    if (rowsLeft == 0 || !scan.next()) {
      return Optional.empty();
    }
    ColumnarBatch batch = found.addTo(projection.view(snapshot, scan.batch()), scan.batch());
    batch.setNumRows((int) Math.min(rowsLeft, batch.numRows()));
    rowsLeft -= batch.numRows();
    return Optional.of(batch);
  }

  @Override
  void closeScan() {
    if (scan != null) {
      scan.close();
    }
  }
}
