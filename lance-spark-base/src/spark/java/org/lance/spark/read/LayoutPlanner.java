package org.lance.spark.read;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.config.KeyLimit;
import org.lance.spark.config.ReadOptions;
import org.lance.spark.config.Settings;
import org.lance.spark.config.SparkVersion;
import org.lance.spark.convert.PartitionSpecs;
import org.lance.spark.convert.SparkValues;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.partition.KeyReporting;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.partition.Partitioning;
import org.lance.spark.core.partition.SortedRuns;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SlicePlan;
import org.lance.spark.core.slice.SplitPlanner;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.TableZones;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which partition keys and which order a scan reports, and arranges its splits to match.
 */
final class LayoutPlanner {
  private static final Logger LOG = LoggerFactory.getLogger(LayoutPlanner.class);

  /**
   * Up to Spark's default number of shuffle partitions, a task for each key costs no more than a
   * shuffle.
   */
  private static final int FEW_KEYS = 200;

  /** A task's fixed cost is about that of shuffling this many bytes. */
  private static final long TASK_BYTES = 256L << 10;

  /** A merge keeps a scan open for each run, with its read-ahead. */
  private static final int MAX_RUNS = 16;

  private final TableMetadata table;
  private final TableZones zones;
  private final ReadOptions options;
  private final StructType columns;
  private final List<FragmentSlices> slices;
  private final List<FragmentInfo> fragments;
  private final KeyLimit keyLimit = KeyLimit.of(SparkVersion.RUNNING, SQLConf.get());
  private final boolean byKey = SQLConf.get().v2BucketingEnabled();
  private final Partitioning partitioning;
  private final List<DataType> keyTypes;

  LayoutPlanner(
      TableMetadata table,
      TableZones zones,
      ReadOptions options,
      StructType columns,
      SlicePlan rows) {
    this.table = table;
    this.zones = zones;
    this.options = options;
    this.columns = columns;
    this.slices = rows.slices();
    this.fragments = fragmentsOf(slices);
    this.partitioning = partitioning();
    this.keyTypes =
        partitioning instanceof Partitioning.Keyed keyed
            ? PartitionSpecs.keyTypes(keyed.spec(), columns)
            : List.of();
  }

  /** Returns a layout of the given splits, with no order. */
  SplitLayout of(List<Split> splits) {
    return layout(splits, List.of(), "");
  }

  /**
   * Arranges the slices.
   *
   * @param keepsOrder whether a task returns a fragment's rows in their stored order
   */
  SplitLayout plan(SplitPlanner splitter, boolean keepsOrder) {
    Collection<List<FragmentSlices>> groups = groups();
    List<Split> splits =
        splitter.split(groups).stream().map(some -> splitOf(some, List.of())).toList();
    List<SortKey> declared = table.layout().order();
    if (declared.isEmpty() || !keepsOrder || slices.isEmpty()) {
      return of(splits);
    }
    List<SortKey> read =
        declared.stream()
            .takeWhile(key -> columns.getFieldIndex(key.column()).isDefined())
            .toList();
    List<SortKey> order = new SortedRuns(read, zones).provedFor(fragments);
    if (read.isEmpty()) {
      return layout(splits, order, "the query does not read " + declared.get(0).column());
    }
    if (order.isEmpty()) {
      SortedRuns first = new SortedRuns(read.subList(0, 1), zones);
      int unsorted =
          fragments.stream()
              .filter(each -> first.provedFor(List.of(each)).isEmpty())
              .findFirst()
              .orElseThrow()
              .id();
      return layout(
          splits, order, "fragment " + unsorted + " was not written in order of " + read.get(0));
    }
    if (splits.stream().allMatch(split -> split.slices().size() == 1)
        && (!isKeyed() || splits.size() == groups.size())) {
      return layout(splits, order, "");
    }
    if (!isKeyed() || options.use().equals(Optional.of(ReadOptions.Use.OTHER))) {
      return layout(
          splits,
          List.of(),
          isKeyed() ? "the query has no use for it" : "a task reads several fragments");
    }
    return merged(groups, new SortedRuns(order, zones))
        .map(each -> layout(each, order, ""))
        .orElseGet(
            () ->
                layout(
                    splits, List.of(), "a key has over " + MAX_RUNS + " fragments that overlap"));
  }

  /** Returns one split for each key, since Spark takes no order from a key that has several. */
  private Optional<List<Split>> merged(Collection<List<FragmentSlices>> groups, SortedRuns sorted) {
    List<Split> splits = new ArrayList<>();
    for (List<FragmentSlices> group : groups) {
      List<List<FragmentInfo>> runs = sorted.of(fragmentsOf(group));
      if (runs.size() > MAX_RUNS) {
        return Optional.empty();
      }
      splits.add(
          splitOf(
              group,
              runs.stream().map(run -> run.stream().map(FragmentInfo::id).toList()).toList()));
    }
    return Optional.of(splits);
  }

  private SplitLayout layout(List<Split> splits, List<SortKey> order, String whyUnordered) {
    return new SplitLayout(splits, partitioning, byKey, keyLimit, order, whyUnordered);
  }

  private boolean isKeyed() {
    return byKey && partitioning instanceof Partitioning.Keyed;
  }

  private Collection<List<FragmentSlices>> groups() {
    return byKey && partitioning instanceof Partitioning.Keyed keyed
        ? slices.stream()
            .collect(groupingBy(some -> keyed.keyOf(some.fragment()), LinkedHashMap::new, toList()))
            .values()
        : List.of(slices);
  }

  private Split splitOf(List<FragmentSlices> some, List<List<Integer>> runs) {
    return byKey && partitioning instanceof Partitioning.Keyed keyed
        ? new Split.Keyed(
            some,
            RowFilter.NONE,
            SparkValues.toRow(keyed.keyOf(some.get(0).fragment()), keyTypes),
            runs)
        : new Split.Plain(some, RowFilter.NONE);
  }

  private Partitioning partitioning() {
    PartitionSpec spec = table.partitionSpec();
    if (!spec.isPartitioned()) {
      return new Partitioning.Undeclared();
    }
    if (!Settings.PARTITION_REPORTING.get()) {
      return new Partitioning.Declined(Settings.PARTITION_REPORTING.key() + " is false", false);
    }
    if (options.needsStableSplits()) {
      return new Partitioning.Declined(
          "the query depends on how rows are split among tasks", false);
    }
    if (keyLimit.fields() == 0) {
      return new Partitioning.Declined(keyLimit.reason(), false);
    }
    if (spec.hasTransforms() && options.lacksFunctions()) {
      return new Partitioning.Declined(
          "transforms need a table's name, or LanceSparkSessionExtensions", false);
    }
    Partitioning found =
        KeyReporting.decide(
            spec, Set.of(columns.fieldNames()), keyLimit.fields(), fragments, zones);
    if (found instanceof Partitioning.Declined declined && declined.tableAtFault()) {
      LOG.warn(
          "Joins on the partition columns of {} will shuffle, because {}.",
          table.name(),
          declined.reason());
    }
    return found instanceof Partitioning.Keyed keyed ? unlessTooMany(keyed) : found;
  }

  private Partitioning unlessTooMany(Partitioning.Keyed keyed) {
    int keys = keyed.keyCount();
    String setting = Settings.MAX_PARTITIONS.key();
    if (keys > Settings.MAX_PARTITIONS.get()) {
      return new Partitioning.Declined(
          keys + " keys are more than " + setting + ", " + Settings.MAX_PARTITIONS.get(), false);
    }
    long bytes = fragments.stream().mapToLong(FragmentInfo::bytes).sum();
    // The other side of a join may be large, and would be shuffled, unless this one is broadcast.
    boolean savesAShuffle =
        options.use().equals(Optional.of(ReadOptions.Use.JOIN))
            && bytes > SQLConf.get().autoBroadcastJoinThreshold();
    return keys <= FEW_KEYS
            || bytes / keys >= TASK_BYTES
            || savesAShuffle
            || SQLConf.get().contains(setting)
        ? keyed
        : new Partitioning.Declined(
            keys + " keys are too small for a task each, unless " + setting + " is set", false);
  }

  private static List<FragmentInfo> fragmentsOf(List<FragmentSlices> slices) {
    return slices.stream().map(FragmentSlices::fragment).toList();
  }
}
