package org.lance.spark.read;

import java.util.List;
import java.util.OptionalLong;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportPartitioning;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.connector.read.partitioning.KeyGroupedPartitioning;
import org.apache.spark.sql.connector.read.partitioning.UnknownPartitioning;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.SparkValues;
import org.lance.spark.core.partition.Partitioning;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.PlannedScan;

/** A planned scan, as Spark sees it. Equal plans make equal scans, so Spark can reuse exchanges. */
record LanceScan(ScanPlan plan)
    implements Batch, SupportsReportStatistics, SupportsReportPartitioning, PlannedScan.Source {

  @Override
  public StructType readSchema() {
    return plan.schema();
  }

  @Override
  public PlannedScan planned() {
    return plan.rows();
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return ColumnarSupportMode.SUPPORTED;
  }

  @Override
  public InputPartition[] planInputPartitions() {
    return plan.rows().slices().slices().stream()
        .map(slices -> split(List.of(slices)))
        .toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new ReaderFactory(plan.rows().snapshot(), plan.spec());
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return new CustomMetric[] {new ScanMetrics.BytesRead()};
  }

  @Override
  public org.apache.spark.sql.connector.read.partitioning.Partitioning outputPartitioning() {
    if (plan.partitioning() instanceof Partitioning.Keyed keyed) {
      return new KeyGroupedPartitioning(
          keyed.columns().stream()
              .map(column -> Expressions.identity(ColumnNames.quoted(column)))
              .toArray(Expression[]::new),
          keyed.keyCount());
    }
    return new UnknownPartitioning(plan.rows().slices().slices().size());
  }

  @Override
  public Statistics estimateStatistics() {
    long rows = plan.rows().slices().estimatedLiveRows();
    return new Estimate(OptionalLong.of(rows), OptionalLong.of(rows * plan.rowWidth()));
  }

  @Override
  public String description() {
    PlannedScan rows = plan.rows();
    return "LanceScan version: "
        + rows.snapshot().version()
        + ", filter: "
        + rows.filter().describe()
        + ", planned: "
        + rows.slices().describe()
        + ", partitioning: "
        + plan.partitioning().describe()
        + whyJoinsShuffle();
  }

  private String whyJoinsShuffle() {
    return plan.partitioning() instanceof Partitioning.Keyed && !SQLConf.get().v2BucketingEnabled()
        ? " (joins still shuffle: " + SQLConf.V2_BUCKETING_ENABLED().key() + " is false)"
        : "";
  }

  private InputPartition split(List<FragmentSlices> slices) {
    if (plan.partitioning() instanceof Partitioning.Keyed keyed) {
      List<DataType> types =
          keyed.columns().stream().map(column -> plan.schema().apply(column).dataType()).toList();
      return new Split.Keyed(
          slices, SparkValues.toRow(keyed.keyOf(slices.get(0).fragment()), types));
    }
    return new Split.Plain(slices);
  }

  private record Estimate(OptionalLong numRows, OptionalLong sizeInBytes) implements Statistics {}
}
