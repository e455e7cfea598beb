package org.lance.spark.core.store.write;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.lance.spark.core.partition.PartitionKey;
import org.lance.spark.core.partition.PartitionPlanner;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SlicePlanner;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.RowDeletions;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.FilterText;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.SnapshotZones;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * The rows that a partial overwrite replaces. A fragment is deleted entirely if its zones prove
 * that all of its rows match; otherwise it is scanned for the matching rows.
 */
public sealed interface ReplacedRows {
  /** Finds the rows to replace in the given fragments, given what the overwrite has written. */
  RowDeletions find(Snapshot table, List<FragmentInfo> fragments, WrittenFragments written);

  /**
   * Returns the commit that replaces these rows of {@code base} with the written ones. The commit
   * fails if another writer has added matching rows since {@code base}. Lance would miss that
   * conflict: it detects one only between commits that change the same fragment.
   */
  default Commit replaceWith(TableRef base, WrittenFragments written) {
    try (Snapshot read = base.open()) {
      Map<Integer, List<String>> known = filesByFragment(read);
      return Commit.overwritingRows(base)
          .add(written)
          .delete(find(read, read.fragments(), written))
          .validate(
              attempt -> {
                Snapshot latest = attempt.latest();
                // Ids alone would not do: they start again when the whole table is overwritten.
                Map<Integer, List<String>> present = filesByFragment(latest);
                present.entrySet().removeAll(known.entrySet());
                List<FragmentInfo> added =
                    latest.fragments().stream()
                        .filter(fragment -> present.containsKey(fragment.id()))
                        .toList();
                if (!added.isEmpty() && !find(latest, added, written).isEmpty()) {
                  throw StoreException.Conflict.of(
                      base.location(), "put rows into the part that this write overwrites");
                }
              });
    }
  }

  /** The rows that match a condition, which {@link FilterText} must be able to express. */
  record Matching(Condition condition) implements ReplacedRows {
    @Override
    public RowDeletions find(
        Snapshot table, List<FragmentInfo> fragments, WrittenFragments written) {
      RowDeletions rows = new RowDeletions();
      SlicePlanner planner = new SlicePlanner(condition, new SnapshotZones(table));
      List<FragmentSlices> toScan = new ArrayList<>();
      for (FragmentInfo fragment : fragments) {
        if (planner.allPass(fragment)) {
          rows.add(fragment);
        } else {
          toScan.add(FragmentSlices.whole(fragment));
        }
      }
      scan(table, condition, planner.narrow(toScan), rows);
      return rows;
    }
  }

  /** The rows of every partition that the overwrite has written to. */
  record WrittenPartitions(PartitionSpec spec) implements ReplacedRows {
    /** Keeps a filter within the size that {@link FilterText} can write. */
    private static final int TERMS_PER_FILTER = 256;

    @Override
    public RowDeletions find(
        Snapshot table, List<FragmentInfo> fragments, WrittenFragments written) {
      RowDeletions rows = new RowDeletions();
      PartitionPlanner planner = new PartitionPlanner(spec, new SnapshotZones(table));
      List<FragmentSlices> toScan = new ArrayList<>();
      for (FragmentInfo fragment : fragments) {
        Optional<PartitionKey> key = planner.keyOf(fragment);
        if (key.isEmpty()) {
          toScan.add(FragmentSlices.whole(fragment));
        } else if (written.keys().contains(key.get())) {
          rows.add(fragment);
        }
      }
      List<Condition> partitions = written.keys().stream().map(spec::rowsWith).toList();
      int step = Math.max(1, TERMS_PER_FILTER / Math.max(1, spec.fields().size()));
      for (int first = 0; first < partitions.size() && !toScan.isEmpty(); first += step) {
        scan(
            table,
            Condition.or(partitions.subList(first, Math.min(partitions.size(), first + step))),
            toScan,
            rows);
      }
      return rows;
    }
  }

  private static Map<Integer, List<String>> filesByFragment(Snapshot table) {
    Map<Integer, List<String>> files = new HashMap<>();
    table
        .fragmentMetadata()
        .forEach((id, fragment) -> files.put(id, WrittenFragments.pathsOf(fragment)));
    return files;
  }

  private static void scan(
      Snapshot table, Condition condition, List<FragmentSlices> slices, RowDeletions into) {
    SliceReader.forEachBatch(
        table,
        ScanSpec.ofIds(RowFilter.of(condition, table, true), Columns.ROW_ADDRESS),
        slices,
        batch -> Arrays.stream(Longs.of(batch.getVector(Columns.ROW_ADDRESS))).forEach(into::add));
  }
}
