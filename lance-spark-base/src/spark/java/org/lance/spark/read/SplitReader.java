package org.lance.spark.read;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.store.table.Snapshot;

/** The base class of a split's readers. It owns the open snapshot and the current batch. */
abstract class SplitReader implements PartitionReader<ColumnarBatch> {
  final Snapshot snapshot;
  private @Nullable ColumnarBatch batch;

  SplitReader(Snapshot snapshot) {
    this.snapshot = snapshot;
    snapshot.cancelWith(TaskContext.get()::killTaskIfInterrupted);
  }

  abstract Optional<ColumnarBatch> nextBatch();

  void closeScan() {}

  @Override
  public final boolean next() {
    closeBatch();
    batch = nextBatch().orElse(null);
    return batch != null;
  }

  @Override
  public final ColumnarBatch get() {
    return requireNonNull(batch);
  }

  @Override
  public final CustomTaskMetric[] currentMetricsValues() {
    return new CustomTaskMetric[] {ScanMetric.BYTES_READ.at(snapshot.bytesRead())};
  }

  @Override
  public final void close() {
    try (snapshot) {
      closeBatch();
      closeScan();
    }
  }

  private void closeBatch() {
    if (batch != null) {
      batch.close();
      batch = null;
    }
  }
}
