package org.lance.spark.core.store.maintenance;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.FragmentMetadata;
import org.lance.compaction.CompactionOptions;
import org.lance.compaction.CompactionTask;
import org.lance.compaction.RewriteResult;
import org.lance.compaction.TaskData;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.scan.NativeScan;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.RowSizes;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.write.LongRunGuard;
import org.lance.spark.core.store.write.ReadBack;

/**
 * Merges one group of fragments with Lance's own compaction, on an executor. It commits nothing.
 */
record MergeTask(TableRef base, List<FragmentMetadata> group, CompactionOptions options)
    implements TaskRunner.Task<MergeTask.Merged> {
  record Merged(List<RewriteResult> rewrites) implements Serializable {}

  @Override
  public Merged run() {
    try (Snapshot table = base.open()) {
      return new Merged(
          safeParts(table).stream()
              .filter(
                  part ->
                      part.size() > 1
                          || part.size() == group.size()
                          || part.get(0).getNumDeletions() > 0)
              .map(part -> merge(table, part))
              .toList());
    }
  }

  /**
   * Splits the group wherever {@link LongRunGuard} would end a file. Leaves out a fragment that
   * cannot be rewritten even alone.
   */
  private List<List<FragmentMetadata>> safeParts(Snapshot table) {
    List<List<FragmentMetadata>> parts = new ArrayList<>();
    for (int first = 0; first < group.size(); ) {
      LongRunGuard guard = new LongRunGuard(table.schema(), table.definition().fileFormat());
      int end = first;
      while (end < group.size() && fits(table, group.get(end), guard)) {
        end++;
      }
      if (end > first) {
        parts.add(group.subList(first, end));
      }
      first = Math.max(end, first + 1);
    }
    return parts;
  }

  private boolean fits(Snapshot table, FragmentMetadata fragment, LongRunGuard guard) {
    List<String> columns = guard.columns();
    if (columns.isEmpty()) {
      return true;
    }
    ScanSpec lists =
        new ScanSpec(
            columns.stream().map(ColumnPath::of).toList(),
            RowFilter.NONE,
            batchRows(table, List.of(fragment), columns));
    try (NativeScan scan =
        new NativeScan(
            table, lists.options(table.schema()).fragmentIds(List.of(fragment.getId())).build())) {
      while (scan.next()) {
        if (guard.overflowingColumn(scan.batch()).isPresent()) {
          return false;
        }
      }
      return true;
    }
  }

  private RewriteResult merge(Snapshot table, List<FragmentMetadata> part) {
    List<String> all = table.schema().getFields().stream().map(Field::getName).toList();
    CompactionOptions sized = withBatchRows(batchRows(table, part, all));
    RewriteResult result =
        table.write(
            "compact", new CompactionTask(new TaskData(part), base.version(), sized)::execute);
    List<String> nested =
        table.schema().getFields().stream()
            .filter(ReadBack::appliesTo)
            .map(Field::getName)
            .toList();
    ReadBack.require(
        table.location(),
        table.schema(),
        result.getNewFragments(),
        nested,
        batchRows(table, part, nested));
    return result;
  }

  /** Lance merges in batches of one size, so the widest rows of the fragments decide it. */
  private int batchRows(Snapshot table, List<FragmentMetadata> fragments, List<String> columns) {
    return RowSizes.batchRows(
        table,
        fragments.stream().map(Snapshot::describe).toList(),
        columns.stream().map(ColumnPath::of).toList(),
        Math.toIntExact(options.getBatchSize().orElseThrow()));
  }

  private CompactionOptions withBatchRows(int rows) {
    CompactionOptions.Builder sized = CompactionOptions.builder().withBatchSize(rows);
    options.getTargetRowsPerFragment().ifPresent(sized::withTargetRowsPerFragment);
    options.getMaxRowsPerGroup().ifPresent(sized::withMaxRowsPerGroup);
    options.getMaxBytesPerFile().ifPresent(sized::withMaxBytesPerFile);
    options.getDeferIndexRemap().ifPresent(sized::withDeferIndexRemap);
    return sized.build();
  }
}
