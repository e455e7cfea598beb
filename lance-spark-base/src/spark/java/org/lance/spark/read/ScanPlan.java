package org.lance.spark.read;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.lance.spark.config.KeyLimit;
import org.lance.spark.convert.PartitionSpecs;
import org.lance.spark.convert.SparkValues;
import org.lance.spark.core.partition.PartitionKey;
import org.lance.spark.core.partition.Partitioning;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SplitPlanner;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.core.store.scan.RowFilter;

/**
 * A scan, planned against one snapshot.
 *
 * @param byKey whether to group the splits by partition key; Spark ignores keys unless V2 bucketing
 *     is enabled
 * @param prunableColumns the columns on which a join's keys can rule out zones at run time
 */
record ScanPlan(
    PlannedScan rows,
    ReaderFactory reader,
    Partitioning partitioning,
    boolean byKey,
    KeyLimit keyLimit,
    SplitPlanner splitPlanner,
    long rowWidth,
    List<String> prunableColumns,
    boolean indexesAllowed) {

  Optional<Partitioning.Keyed> reportedKeys() {
    return byKey && partitioning instanceof Partitioning.Keyed keyed
        ? Optional.of(keyed)
        : Optional.empty();
  }

  /** The scan as EXPLAIN shows it. */
  String describe() {
    return "LanceScan version: "
        + rows.snapshot().version()
        + ", filter: "
        + rows.filter().describe()
        + reader.matches().describe()
        + reader.pushdown().describe()
        + ", planned: "
        + rows.slices().describe()
        + ", partitioning: "
        + partitioning.describe()
        + (partitioning instanceof Partitioning.Keyed ? remarkOnKeys() : "");
  }

  private String remarkOnKeys() {
    if (!byKey) {
      return " (joins still shuffle: " + SQLConf.V2_BUCKETING_ENABLED().key() + " is false)";
    }
    return keyLimit.fields() == 1 ? " (one field at most: " + keyLimit.reason() + ")" : "";
  }

  List<Split> splits() {
    List<FragmentSlices> slices = rows.slices().slices();
    // A count gets one empty split in two cases. With no slices, Spark's sum over no splits would
    // be NULL instead of 0. With no filter, the manifest alone gives the count.
    if (reader.pushdown() instanceof Pushdown.Count
        && (slices.isEmpty() || rows.filter().isNone())) {
      return List.of(new Split.Plain(List.of(), RowFilter.NONE));
    }
    return reportedKeys()
        .map(this::splitsByKey)
        .orElseGet(
            () ->
                splitPlanner.split(List.of(slices)).stream()
                    .<Split>map(some -> new Split.Plain(some, RowFilter.NONE))
                    .toList());
  }

  private List<Split> splitsByKey(Partitioning.Keyed keyed) {
    List<DataType> types = PartitionSpecs.keyTypes(keyed.spec(), reader.projection().schema());
    Map<PartitionKey, List<FragmentSlices>> groups =
        rows.slices().slices().stream()
            .collect(
                groupingBy(slices -> keyed.keyOf(slices.fragment()), LinkedHashMap::new, toList()));
    return splitPlanner.split(groups.values()).stream()
        .<Split>map(
            some ->
                new Split.Keyed(
                    some,
                    RowFilter.NONE,
                    SparkValues.toRow(keyed.keyOf(some.get(0).fragment()), types)))
        .toList();
  }
}
