package org.lance.spark.read;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportOrdering;
import org.apache.spark.sql.connector.read.SupportsReportPartitioning;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.connector.read.partitioning.KeyGroupedPartitioning;
import org.apache.spark.sql.connector.read.partitioning.Partitioning;
import org.apache.spark.sql.connector.read.partitioning.UnknownPartitioning;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.PartitionSpecs;
import org.lance.spark.convert.SortColumns;
import org.lance.spark.core.slice.SlicePlan;
import org.lance.spark.core.store.scan.PlannedScan;

/** A planned scan, as Spark sees it. Equal plans make equal scans, so Spark can reuse exchanges. */
final class LanceScan
    implements SupportsReportStatistics,
        SupportsReportPartitioning,
        SupportsReportOrdering,
        SupportsRuntimeV2Filtering,
        PlannedScan.Source {
  private final ScanPlan plan;
  private final SplitBatch unfiltered;
  private final @Nullable Function<StructType, MicroBatchStream> streams;

  /**
   * The splits after runtime filtering, for the {@link #toBatch} call that Spark makes right after
   * {@link #filter}. Only that call gets them, since copies of an operator share this scan but may
   * have different runtime filters.
   */
  @SuppressWarnings("ThreadLocalUsage")
  private final ThreadLocal<SplitBatch> justFiltered = new ThreadLocal<>();

  private volatile SlicePlan lastPlanned;

  private record SplitBatch(List<Split> splits, ReaderFactory reader) implements Batch {
    @Override
    public InputPartition[] planInputPartitions() {
      return splits.toArray(InputPartition[]::new);
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
      return reader;
    }
  }

  private record Estimate(OptionalLong numRows, OptionalLong sizeInBytes) implements Statistics {}

  LanceScan(ScanPlan plan, @Nullable Function<StructType, MicroBatchStream> streams) {
    this.plan = plan;
    this.streams = streams;
    this.unfiltered = new SplitBatch(plan.layout().splits(), plan.reader());
    this.lastPlanned = plan.rows().slices();
  }

  @Override
  public StructType readSchema() {
    return pushdown() instanceof Pushdown.Count count
        ? count.schema()
        : plan.reader().matches().after(plan.reader().projection().schema());
  }

  @Override
  public Optional<PlannedScan> planned() {
    return pushdown().equals(Pushdown.ALL) ? Optional.of(plan.rows()) : Optional.empty();
  }

  @Override
  public Batch toBatch() {
    SplitBatch narrowed = justFiltered.get();
    justFiltered.remove();
    return narrowed != null ? narrowed : unfiltered;
  }

  @Override
  public MicroBatchStream toMicroBatchStream(String checkpointLocation) {
    return requireNonNull(streams).apply(readSchema());
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return ColumnarSupportMode.SUPPORTED;
  }

  @Override
  public NamedReference[] filterAttributes() {
    return plan.prunableColumns().stream()
        .map(column -> Expressions.column(ColumnNames.quoted(column)))
        .toArray(NamedReference[]::new);
  }

  @Override
  public void filter(Predicate[] predicates) {
    List<Split> narrowed = RuntimeFilter.apply(List.of(predicates), plan, unfiltered.splits());
    justFiltered.set(new SplitBatch(narrowed, plan.reader()));
    lastPlanned =
        plan.rows()
            .slices()
            .narrowedTo(narrowed.stream().flatMap(split -> split.slices().stream()).toList());
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return ScanMetric.all();
  }

  @Override
  public CustomTaskMetric[] reportDriverMetrics() {
    return ScanMetric.of(lastPlanned);
  }

  @Override
  public Partitioning outputPartitioning() {
    int splits = unfiltered.splits().size();
    return plan.layout()
        .reportedSpec()
        .<Partitioning>map(
            spec -> new KeyGroupedPartitioning(PartitionSpecs.toTransforms(spec), splits))
        .orElse(new UnknownPartitioning(splits));
  }

  @Override
  public SortOrder[] outputOrdering() {
    return plan.layout().reportedOrder().stream()
        .map(SortColumns::toSpark)
        .toArray(SortOrder[]::new);
  }

  @Override
  public Statistics estimateStatistics() {
    long planned = plan.rows().slices().estimatedLiveRows();
    long broadcastRows = SQLConf.get().autoBroadcastJoinThreshold() / plan.rowWidth();
    if (plan.mayKeepFewRows() && broadcastRows > 0 && planned > broadcastRows) {
      planned = plan.rows().countIfAtMost(broadcastRows).orElse(planned);
    }
    long rows = pushdown().rowsOf(planned, unfiltered.splits().size());
    return new Estimate(OptionalLong.of(rows), OptionalLong.of(rows * plan.rowWidth()));
  }

  @Override
  public String description() {
    return plan.describe();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof LanceScan scan && plan.equals(scan.plan);
  }

  /**
   * Hashes only the reader: Spark hashes plans often, and a plan may list thousands of fragments.
   */
  @Override
  public int hashCode() {
    return plan.reader().hashCode();
  }

  @Override
  public String toString() {
    return description();
  }

  private Pushdown pushdown() {
    return plan.reader().pushdown();
  }
}
