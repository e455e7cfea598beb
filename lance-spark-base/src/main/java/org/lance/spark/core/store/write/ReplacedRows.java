package org.lance.spark.core.store.write;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SlicePlanner;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.RowDeletions;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.FilterText;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.zone.SnapshotZones;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * The rows that a partial overwrite replaces. A fragment is deleted entirely if its zones prove
 * that all of its rows match; otherwise it is scanned for the matching rows.
 */
public interface ReplacedRows {
  /** Finds the rows to replace in the given fragments, given what the overwrite has written. */
  RowDeletions find(
      Snapshot table, List<FragmentInfo> fragments, WrittenFragments written, TaskRunner runner);

  /**
   * Returns the commit that replaces these rows of {@code base} with the written ones. The commit
   * fails if another writer has added matching rows since {@code base}. Lance would miss that
   * conflict: it detects one only between commits that change the same fragment.
   */
  default Commit replaceWith(TableRef base, WrittenFragments written, TaskRunner runner) {
    try (Snapshot read = base.open()) {
      Map<Integer, List<String>> known = filesByFragment(read);
      return Commit.overwritingRows(base)
          .add(written)
          .delete(find(read, read.fragments(), written, runner), runner)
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
                if (!added.isEmpty() && !find(latest, added, written, runner).isEmpty()) {
                  throw StoreException.Conflict.of(
                      base.location(), "put rows into the part that this write overwrites");
                }
              });
    }
  }

  /** The rows that match a condition, which {@link FilterText} must be able to express. */
  record Matching(Condition condition) implements ReplacedRows, Serializable {
    @Override
    public RowDeletions find(
        Snapshot table, List<FragmentInfo> fragments, WrittenFragments written, TaskRunner runner) {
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
      rows.addAll(search(table, planner.narrow(toScan), runner, this::scan));
      return rows;
    }

    private RowDeletions scan(Snapshot table, List<FragmentSlices> slices) {
      RowDeletions rows = new RowDeletions();
      SliceReader.forEachBatch(
          table,
          ScanSpec.ofIds(RowFilter.of(condition, table, true), Columns.ROW_ADDRESS),
          slices,
          batch ->
              Arrays.stream(Longs.of(batch.getVector(Columns.ROW_ADDRESS))).forEach(rows::add));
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

  /** Searches some slices for rows to delete, in tasks if there are many. */
  static RowDeletions search(
      Snapshot table,
      List<FragmentSlices> slices,
      TaskRunner runner,
      TaskRunner.Work<FragmentSlices, RowDeletions> work) {
    boolean isLittle =
        slices.size() <= 32
            && slices.stream().mapToLong(some -> some.rows().rowCount()).sum() <= 1 << 20;
    RowDeletions rows = new RowDeletions();
    runner
        .spread("Finding the rows to replace in", RowDeletions.class, table, slices, isLittle, work)
        .forEach(rows::addAll);
    return rows;
  }
}
