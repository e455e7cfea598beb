package org.lance.spark.read;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.lance.spark.convert.ArrowColumns;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.ScanSpec;
import org.lance.spark.core.store.SliceReader;
import org.lance.spark.core.store.Snapshot;

/** Reads a split's rows as batches that are views of Lance's own memory. */
final class BatchReader implements PartitionReader<ColumnarBatch> {
  private final Snapshot snapshot;
  private final ScanSpec spec;
  private final SliceReader slices;
  private @Nullable ColumnarBatch batch;

  BatchReader(Snapshot snapshot, ScanSpec spec, List<FragmentSlices> slices) {
    this.snapshot = snapshot;
    this.spec = spec;
    this.slices = new SliceReader(snapshot, spec, slices);
  }

  @Override
  public boolean next() {
    batch = slices.next() ? ArrowColumns.batch(slices.batch(), spec.columns()) : null;
    return batch != null;
  }

  @Override
  public ColumnarBatch get() {
    return requireNonNull(batch);
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    return new CustomTaskMetric[] {
      new ScanMetrics.Reading(ScanMetrics.BytesRead.NAME, slices.bytesRead())
    };
  }

  @Override
  public void close() {
    try (snapshot) {
      slices.close();
    }
  }
}
