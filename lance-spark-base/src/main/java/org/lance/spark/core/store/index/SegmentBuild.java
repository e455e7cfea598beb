package org.lance.spark.core.store.index;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.FileChecks;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.ivf.ListFileSummary;
import org.lance.spark.core.store.ivf.Quantizer;
import org.lance.spark.core.store.ivf.Training;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.zone.FragmentInfo;

/** Builds segments of one index in tasks, and commits them in place of those that they outdate. */
final class SegmentBuild {
  private final TaskRunner runner;
  private final Snapshot table;
  private final IndexRequest request;
  private final @Nullable VectorModel model;
  private final List<BuiltSegment> built = new ArrayList<>();
  private final Map<UUID, ListFileSummary> footers = new ConcurrentHashMap<>();

  SegmentBuild(
      TaskRunner runner, Snapshot table, IndexRequest request, @Nullable VectorModel model) {
    this.runner = runner;
    this.table = table;
    this.request = request;
    this.model = model;
  }

  /**
   * Builds a segment for each group of fragments.
   *
   * @param verb such as "Building", for Spark's UI
   */
  TableRef run(String verb, List<List<FragmentInfo>> groups, Optional<Training> training) {
    if (model == null || !request.parameters().method().hasSqCodes()) {
      built.addAll(runTasks(verb, groups));
    } else {
      buildWithSqCodes(verb, groups, model);
    }
    return commit(
        training.map(
            begun ->
                begun.completedBy(
                    built.stream()
                        .map(segment -> requireNonNull(footers.get(segment.uuid)))
                        .toList())));
  }

  static String describeJob(String verb, String index, Snapshot table) {
    return verb + " the index " + index + " on " + table.location();
  }

  private TableRef commit(Optional<Training> training) {
    Set<UUID> kept = kept().stream().map(IndexSegment::uuid).collect(toSet());
    return Commit.changingIndexes(
            table.ref(),
            built.stream()
                .map(segment -> segment.describe(request.name(), table.version(), training))
                .toList(),
            table.lanceIndexes().stream()
                .filter(old -> old.name().equals(request.name()) && !kept.contains(old.uuid()))
                .toList())
        .send();
  }

  /**
   * Joins the groups that cannot be segments of their own with the smallest segment that is sound.
   * See {@link VectorModel#liesWithin}.
   */
  private void buildWithSqCodes(String verb, List<List<FragmentInfo>> groups, VectorModel model) {
    VectorIndexSettings settings = request.vectorSettings(table);
    boolean isWholeIndex = groups.size() == 1 && groups.get(0).size() == table.fragments().size();
    List<List<FragmentInfo>> possible =
        groups.stream()
            .filter(group -> settings.canBuildSegmentOf(SegmentPlanner.rowsOf(group)))
            .toList();
    for (BuiltSegment segment : runTasks(verb, possible)) {
      Quantizer codes = Quantizer.read(table.location(), segment.uuid, false).orElseThrow();
      if (isWholeIndex || model.liesWithin(codes.low(), codes.high())) {
        built.add(segment);
      }
    }
    Set<Integer> planned =
        groups.stream().flatMap(List::stream).map(FragmentInfo::id).collect(toSet());
    Set<Integer> joined = new HashSet<>(planned);
    built.forEach(segment -> segment.fragments.forEach(joined::remove));
    if (!joined.isEmpty()) {
      Stream.concat(
              built.stream().map(segment -> Set.copyOf(segment.fragments)),
              untouchedBy(planned).stream().map(IndexSegment::fragments))
          .min(
              Comparator.comparingLong(ids -> SegmentPlanner.rowsOf(Indexes.liveAmong(table, ids))))
          .ifPresent(joined::addAll);
      built.removeIf(segment -> joined.containsAll(segment.fragments));
      built.addAll(runTasks("Joining segments of", List.of(Indexes.liveAmong(table, joined))));
    }
  }

  List<BuiltSegment> runTasks(String verb, List<List<FragmentInfo>> groups) {
    if (groups.isEmpty()) {
      return List.of();
    }
    Set<Integer> read =
        groups.stream().flatMap(List::stream).map(FragmentInfo::id).collect(toSet());
    FileChecks.requireReadable(table, read::contains);
    // Checks the parameters before any task starts.
    request.forSegment(
        table, Collections.min(groups, Comparator.comparingLong(SegmentPlanner::rowsOf)), model);
    TaskRunner.Task<VectorModel> shared =
        model == null ? null : runner.share(VectorModel.class, model);
    List<BuiltSegment> segments =
        runner.run(
            describeJob(verb, request.name(), table),
            BuiltSegment.class,
            groups.stream().map(group -> task(request, table.ref(), group, shared)).toList());
    segments.forEach(segment -> FileChecks.requireIndexFiles(table.location(), segment.uuid));
    if (model != null) {
      // This finds a missing file on an object store too.
      segments.parallelStream()
          .map(segment -> segment.uuid)
          .forEach(uuid -> footers.put(uuid, ListFileSummary.ofNewSegment(table.location(), uuid)));
    }
    return segments;
  }

  private static TaskRunner.Task<BuiltSegment> task(
      IndexRequest request,
      TableRef base,
      List<FragmentInfo> group,
      TaskRunner.@Nullable Task<VectorModel> model) {
    return () ->
        base.read(
            table ->
                new BuiltSegment(
                    request.buildSegment(table, group, model == null ? null : model.run())));
  }

  private List<IndexSegment> kept() {
    return untouchedBy(
        built.stream().flatMap(segment -> segment.fragments.stream()).collect(toSet()));
  }

  /** Lists the index's old segments that still have rows, and none in these fragments. */
  private List<IndexSegment> untouchedBy(Set<Integer> fragments) {
    return table.indexSegments().stream()
        .filter(old -> old.name().equals(request.name()))
        .filter(old -> Collections.disjoint(old.fragments(), fragments))
        .filter(old -> !Indexes.liveAmong(table, old.fragments()).isEmpty())
        .toList();
  }
}
