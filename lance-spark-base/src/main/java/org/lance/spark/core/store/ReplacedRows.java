package org.lance.spark.core.store;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.lance.spark.core.partition.PartitionKey;
import org.lance.spark.core.partition.PartitionPlanner;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SlicePlanner;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * The rows that an overwrite removes: whole fragments where zones prove that enough, and otherwise
 * the rows that a scan finds.
 */
public final class ReplacedRows {
  /** Keeps a filter within what {@link FilterText} writes. */
  private static final int TERMS_PER_FILTER = 256;

  /** Finds the rows among some of a snapshot's fragments. */
  public interface Finder {
    ReplacedRows find(Snapshot snapshot, List<FragmentInfo> fragments);
  }

  final List<Long> wholeFragments = new ArrayList<>();
  final Map<Integer, BitSet> offsetsByFragment = new TreeMap<>();

  private ReplacedRows() {}

  /** Takes a condition that {@link FilterText} can write. */
  public static Finder passing(Condition condition) {
    return (snapshot, fragments) -> {
      ReplacedRows rows = new ReplacedRows();
      SlicePlanner planner = new SlicePlanner(condition, new SnapshotZones(snapshot));
      List<FragmentSlices> inDoubt = new ArrayList<>();
      for (FragmentInfo fragment : fragments) {
        if (planner.allPass(fragment)) {
          rows.wholeFragments.add((long) fragment.id());
        } else {
          inDoubt.add(FragmentSlices.whole(fragment));
        }
      }
      rows.scan(snapshot, condition, planner.narrow(inDoubt));
      return rows;
    };
  }

  public static Finder withKeys(List<String> columns, Set<PartitionKey> keys) {
    return (snapshot, fragments) -> {
      ReplacedRows rows = new ReplacedRows();
      PartitionPlanner planner = new PartitionPlanner(columns, new SnapshotZones(snapshot));
      List<FragmentSlices> inDoubt = new ArrayList<>();
      for (FragmentInfo fragment : fragments) {
        Optional<PartitionKey> key = planner.keyOf(fragment);
        if (key.isEmpty()) {
          inDoubt.add(FragmentSlices.whole(fragment));
        } else if (keys.contains(key.get())) {
          rows.wholeFragments.add((long) fragment.id());
        }
      }
      List<Condition> each = keys.stream().map(key -> key.asCondition(columns)).toList();
      int step = Math.max(1, TERMS_PER_FILTER / Math.max(1, columns.size()));
      for (int first = 0; first < each.size() && !inDoubt.isEmpty(); first += step) {
        rows.scan(
            snapshot,
            Condition.or(each.subList(first, Math.min(each.size(), first + step))),
            inDoubt);
      }
      return rows;
    };
  }

  boolean isEmpty() {
    return wholeFragments.isEmpty() && offsetsByFragment.isEmpty();
  }

  private void scan(Snapshot snapshot, Condition condition, List<FragmentSlices> slices) {
    SliceReader.forEachBatch(
        snapshot,
        ScanSpec.ofIds(RowFilter.of(condition, snapshot, true), Columns.ROW_ADDRESS),
        slices,
        batch -> {
          for (long address : NativeScan.longs(batch.getVector(Columns.ROW_ADDRESS))) {
            offsetsByFragment
                .computeIfAbsent((int) (address >>> Integer.SIZE), id -> new BitSet())
                .set((int) address);
          }
        });
  }
}
