package org.lance.spark.core.store.maintenance;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.FragmentMetadata;
import org.lance.compaction.Compaction;
import org.lance.compaction.CompactionMetrics;
import org.lance.compaction.CompactionOptions;
import org.lance.compaction.RewriteResult;
import org.lance.spark.core.partition.CompactionPlanner;
import org.lance.spark.core.partition.PartitionKey;
import org.lance.spark.core.partition.PartitionPlanner;
import org.lance.spark.core.partition.SortedRuns;
import org.lance.spark.core.partition.TableLayout;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.FileChecks;
import org.lance.spark.core.store.commit.LanceCommit;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.index.Indexes;
import org.lance.spark.core.store.ivf.ListFileSummary;
import org.lance.spark.core.store.scan.RowSizes;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.scan.StaleEntries;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.NullStructGuard;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.write.RowVersions;
import org.lance.spark.core.store.write.WriteSpec;
import org.lance.spark.core.store.zone.SnapshotZones;
import org.lance.spark.core.zone.FragmentInfo;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Merges small fragments and drops deleted rows. The connector plans the compaction itself, since
 * Lance's own plan would mix partition keys.
 */
public final class Compactor {

  /** The version that a compaction step has committed, and what the step removed and added. */
  public record Result(TableRef table, Counts counts) {}

  /** The fragments and files that a compaction has removed and added. */
  public record Counts(
      long fragmentsRemoved, long fragmentsAdded, long filesRemoved, long filesAdded) {
    public static final Counts NONE = new Counts(0, 0, 0, 0);

    public Counts plus(Counts other) {
      return new Counts(
          fragmentsRemoved + other.fragmentsRemoved,
          fragmentsAdded + other.fragmentsAdded,
          filesRemoved + other.filesRemoved,
          filesAdded + other.filesAdded);
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(Compactor.class);

  private final TableLayout layout;
  private final WriteSpec.FileLimits limits;
  private final CompactionPlanner planner;
  private final int maxBatchRows;
  private final long maxSourceFragments;

  /**
   * Creates a compactor. A fragment whose fraction of deleted rows exceeds {@code maxDeletedShare}
   * is rewritten whatever its size.
   */
  public Compactor(TableLayout layout, WriteSpec.FileLimits limits, double maxDeletedShare) {
    this(
        layout,
        limits,
        new CompactionPlanner(limits.rowsPerFile(), maxDeletedShare),
        Integer.MAX_VALUE,
        Long.MAX_VALUE);
  }

  private Compactor(
      TableLayout layout,
      WriteSpec.FileLimits limits,
      CompactionPlanner planner,
      int maxBatchRows,
      long maxSourceFragments) {
    this.layout = layout;
    this.limits = limits;
    this.planner = planner;
    this.maxBatchRows = maxBatchRows;
    this.maxSourceFragments = maxSourceFragments;
  }

  /** Limits the rows that Lance merges at a time, and the fragments that one step replaces. */
  public Compactor bounded(int batchRows, long sourceFragments) {
    return new Compactor(layout, limits, planner, batchRows, sourceFragments);
  }

  /**
   * Returns the compactor for the next step, which may replace only the fragments that are left.
   */
  public Compactor after(Counts done) {
    return bounded(maxBatchRows, maxSourceFragments - done.fragmentsRemoved);
  }

  public WriteSpec.FileLimits limits() {
    return limits;
  }

  /**
   * Returns the fragments that the engine must rewrite itself: those that are not proved to have
   * the table's layout, and those that need merging which Lance cannot compact.
   *
   * @param sorts whether to add the partitions whose fragments are not in one order
   */
  public List<FragmentInfo> fragmentsToRewrite(Snapshot table, boolean sorts) {
    WriteSpec.requireWritable(table.location(), table.definition());
    PartitionPlanner keys = keysOf(table);
    Map<Boolean, List<FragmentInfo>> laidOut =
        movableFragments(table).collect(Collectors.partitioningBy(hasLayout(table)));
    Set<FragmentInfo> chosen = new LinkedHashSet<>(laidOut.getOrDefault(false, List.of()));
    List<FragmentInfo> sound = laidOut.getOrDefault(true, List.of());
    if (layout.needsLabels()) {
      chosen.addAll(companions(table, sound, List.copyOf(chosen), sorts));
    }
    List<List<FragmentInfo>> groups = planner.groups(sound, keys::keyOf);
    if (!lanceCanMerge(table)) {
      groups.forEach(chosen::addAll);
    } else if (!groups.isEmpty()) {
      Set<Integer> withSeams = RowSizes.fragmentsWithSeams(table);
      groups.stream()
          .filter(group -> group.stream().map(FragmentInfo::id).anyMatch(withSeams::contains))
          .forEach(chosen::addAll);
    }
    return chosen.stream().limit(maxSourceFragments).toList();
  }

  /**
   * Returns the sound fragments to rewrite along with those to repair, so that each partition ends
   * up in few fragments, or with {@code sorts} in one order.
   */
  private List<FragmentInfo> companions(
      Snapshot table, List<FragmentInfo> sound, List<FragmentInfo> repaired, boolean sorts) {
    PartitionPlanner keys = keysOf(table);
    SortedRuns runs = new SortedRuns(layout.order(), new SnapshotZones(table));
    Set<Optional<PartitionKey>> gettingRows = repaired.stream().map(keys::keyOf).collect(toSet());
    List<FragmentInfo> companions = new ArrayList<>();
    sound.stream()
        .collect(groupingBy(keys::keyOf, LinkedHashMap::new, Collectors.toList()))
        .forEach(
            (key, partition) -> {
              boolean getsRows =
                  gettingRows.contains(key) || gettingRows.contains(Optional.empty());
              if (sorts && (getsRows || runs.of(partition).size() > 1)) {
                companions.addAll(partition);
              } else if (getsRows) {
                partition.stream()
                    .filter(each -> each.liveRows() < limits.rowsPerFile())
                    .forEach(companions::add);
              }
            });
    return companions;
  }

  private Predicate<FragmentInfo> hasLayout(Snapshot table) {
    PartitionPlanner keys = keysOf(table);
    SortedRuns runs = new SortedRuns(layout.order(), new SnapshotZones(table));
    return fragment ->
        keys.keyOf(fragment).isPresent()
            && runs.provedFor(List.of(fragment)).equals(layout.order());
  }

  private PartitionPlanner keysOf(Snapshot table) {
    return new PartitionPlanner(layout.spec(), new SnapshotZones(table));
  }

  /**
   * Names the indexes that only keep fragments apart by having several segments. Lance merges no
   * fragments across segments. It names none if the table is larger than one fragment: the rebuild
   * would be long, and would save about one fragment for each segment.
   */
  public List<String> indexesToJoin(Snapshot table) {
    if (!lanceCanMerge(table) || table.countRows() > limits.rowsPerFile()) {
      return List.of();
    }
    List<List<FragmentInfo>> groups = groups(table, IndexSegment::name);
    return Indexes.namesOf(
        table,
        (snapshot, index) ->
            groups.stream()
                .anyMatch(
                    group ->
                        index.stream().filter(segment -> coversAny(segment, group)).count() > 1));
  }

  public static void warnOfBlockingIndexes(Snapshot table) {
    List<String> names =
        Indexes.blockingCompaction(table).stream().map(IndexSegment::name).distinct().toList();
    if (!names.isEmpty()) {
      LOG.warn(
          "OPTIMIZE leaves the fragments of {} that the indexes {} cover, since moving their"
              + " rows would damage those indexes. Compact with the program that built them, or"
              + " drop them.",
          table.location(),
          names);
    }
  }

  /**
   * Whether rewritten fragments are any better. The writer may have had to end its files just where
   * the old ones ended.
   */
  public boolean improves(Snapshot table, List<FragmentInfo> old, WrittenFragments written) {
    return written.metadata().size() < old.size()
        || old.stream()
            .anyMatch(hasLayout(table).negate().or(fragment -> fragment.deletedRows() > 0));
  }

  /** Commits the fragments that the engine has written in place of the old ones. */
  public static Result replace(Snapshot table, List<FragmentInfo> old, WrittenFragments written) {
    Map<Integer, FragmentMetadata> stored = table.fragmentMetadata();
    return new Result(
        Commit.changingRows(table.ref())
            .drop(old)
            .add(written)
            .withNoDataChange()
            .then(committed -> RowVersions.correct(committed, written.metadata()))
            .send(),
        new Counts(
            old.size(),
            written.metadata().size(),
            old.stream()
                .map(fragment -> requireNonNull(stored.get(fragment.id())))
                .mapToLong(Compactor::fileCount)
                .sum(),
            written.metadata().stream().mapToLong(Compactor::fileCount).sum()));
  }

  /**
   * Merges fragments with Lance's own compaction, which preserves stable row ids and remaps the
   * indexes to the moved rows. The only valid use of the snapshot afterwards is to close it.
   */
  public Result merge(Snapshot table, TaskRunner runner) {
    List<List<FragmentInfo>> groups =
        lanceCanMerge(table)
            ? planner.firstOf(groups(table, IndexSegment::uuid), maxSourceFragments)
            : List.of();
    if (groups.isEmpty()) {
      return new Result(table.ref(), Counts.NONE);
    }
    Set<Integer> read =
        groups.stream().flatMap(List::stream).map(FragmentInfo::id).collect(toSet());
    FileChecks.requireReadable(table, read::contains);
    TableRef base = table.ref();
    Map<Integer, FragmentMetadata> stored = table.fragmentMetadata();
    CompactionOptions options = lanceOptions(table);
    List<TaskRunner.Task<MergeTask.Merged>> tasks = new ArrayList<>();
    for (List<FragmentInfo> group : groups) {
      tasks.add(
          new MergeTask(
              base, group.stream().map(fragment -> stored.get(fragment.id())).toList(), options));
    }
    List<RewriteResult> rewritten =
        runner.run("Compacting " + base.location(), MergeTask.Merged.class, tasks).stream()
            .flatMap(merged -> merged.rewrites().stream())
            .toList();
    return rewritten.isEmpty() ? new Result(base, Counts.NONE) : commit(table, rewritten, options);
  }

  private CompactionOptions lanceOptions(Snapshot table) {
    List<String> columns = table.schema().getFields().stream().map(Field::getName).toList();
    return CompactionOptions.builder()
        .withTargetRowsPerFragment(limits.rowsPerFile())
        .withMaxRowsPerGroup(limits.rowsPerGroup())
        .withMaxBytesPerFile(limits.bytesPerFile())
        .withBatchSize(Math.min(maxBatchRows, RowWidth.batchRows(RowWidth.of(table, columns))))
        .build();
  }

  private static Result commit(
      Snapshot table, List<RewriteResult> rewritten, CompactionOptions options) {
    FileChecks.requireDataFiles(
        table.location(),
        rewritten.stream().flatMap(result -> result.getNewFragments().stream()).toList());
    AtomicReference<CompactionMetrics> metrics = new AtomicReference<>();
    TableRef committed;
    try {
      committed =
          LanceCommit.run(
              table,
              "compact",
              dataset -> metrics.set(Compaction.commitCompaction(dataset, rewritten, options)));
    } catch (StoreException.Conflict e) {
      throw e.isRetryable()
          ? StoreException.Conflict.of(
              table.location(), "changed the same fragments or their indexes")
          : e;
    }
    CompactionMetrics done = requireNonNull(metrics.get());
    return new Result(
        committed,
        new Counts(
            done.getFragmentsRemoved(),
            done.getFragmentsAdded(),
            done.getFilesRemoved(),
            done.getFilesAdded()));
  }

  /**
   * Whether Lance's compaction is safe for this table. It loses labels, fails on blob columns or
   * silently empties them, and it would bypass {@link NullStructGuard}. Unless row ids are stable,
   * it remaps indexes.
   */
  private boolean lanceCanMerge(Snapshot table) {
    List<Field> columns = table.schema().getFields();
    return !layout.needsLabels()
        && !Columns.hasBlob(columns)
        && columns.stream().noneMatch(NullStructGuard::isAtRisk)
        && (table.hasStableRowIds()
            || Indexes.namesOf(table, Compactor::isHarmedByRemap).isEmpty());
  }

  /**
   * A remap scrambles RQ codes, fails on the positions in a text index, and records an inherited
   * index's new files as still inherited. It moves stale entries along with their rows, after which
   * nothing could tell that they are stale.
   */
  private static boolean isHarmedByRemap(Snapshot table, List<IndexSegment> index) {
    return index.stream()
            .anyMatch(
                segment ->
                    segment.base().isPresent()
                        || segment.isText()
                        || ListFileSummary.of(table, segment).hasRqCodes())
        || (!index.get(0).isZonemap() && StaleEntries.mayExist(table, index));
  }

  /**
   * Groups the fragments to merge. The fragments of a group have the same partition key, and are
   * covered by the same indexes or segments, whichever {@code identity} gives.
   */
  private List<List<FragmentInfo>> groups(Snapshot table, Function<IndexSegment, ?> identity) {
    PartitionPlanner keys = keysOf(table);
    Set<Integer> withSeams = RowSizes.fragmentsWithSeams(table);
    return planner.groups(
        movableFragments(table)
            .filter(
                fragment -> keys.keyOf(fragment).isPresent() && !withSeams.contains(fragment.id()))
            .toList(),
        fragment ->
            List.of(
                keys.keyOf(fragment),
                table.indexSegments().stream()
                    .filter(segment -> segment.fragments().contains(fragment.id()))
                    .map(identity)
                    .collect(toSet())));
  }

  private static Stream<FragmentInfo> movableFragments(Snapshot table) {
    List<IndexSegment> blocking = Indexes.blockingCompaction(table);
    return table.fragments().stream()
        .filter(
            fragment ->
                blocking.stream().noneMatch(index -> index.fragments().contains(fragment.id())));
  }

  private static boolean coversAny(IndexSegment segment, List<FragmentInfo> fragments) {
    return fragments.stream().map(FragmentInfo::id).anyMatch(segment.fragments()::contains);
  }

  private static int fileCount(FragmentMetadata fragment) {
    return fragment.getFiles().size() + (fragment.getDeletionFile() == null ? 0 : 1);
  }
}
