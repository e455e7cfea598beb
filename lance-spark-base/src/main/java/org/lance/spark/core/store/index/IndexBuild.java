package org.lance.spark.core.store.index;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.store.commit.FileChecks;
import org.lance.spark.core.store.commit.NewerFeatures;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.ivf.Training;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * Builds an index. Tasks each build a segment, or a part of a text index, where Lance allows it.
 * Otherwise one task builds a vector index, and the driver any other. After any of these calls, the
 * only valid use of the snapshot is to close it.
 */
public final class IndexBuild {
  /** Indexing this many short documents takes about a second. */
  private static final long MIN_DOCUMENTS_PER_TASK = 100_000;

  private final TaskRunner runner;
  private final long minRowsPerTask;
  private final int maxSegments;

  public IndexBuild(TaskRunner runner, long minRowsPerTask) {
    this(runner, minRowsPerTask, Integer.MAX_VALUE);
  }

  private IndexBuild(TaskRunner runner, long minRowsPerTask, int maxSegments) {
    this.runner = runner;
    this.minRowsPerTask = minRowsPerTask;
    this.maxSegments = maxSegments;
  }

  public IndexBuild withMaxSegments(int segments) {
    return new IndexBuild(runner, minRowsPerTask, segments);
  }

  /** Builds and commits the index. A vector index is trained first. */
  public TableRef run(IndexRequest request, Snapshot table) {
    return trainAndBuild(
        request, table, planner(request, table).plan(table.fragments(), List.of()));
  }

  /** Builds an index again as one segment, without training if its model can be used. */
  TableRef join(IndexRequest request, Snapshot table, List<IndexSegment> index) {
    List<List<FragmentInfo>> all = List.of(table.fragments());
    return VectorModel.of(table, request, index)
        .map(model -> build("Joining segments of", request, table, model, all, Training.of(index)))
        .orElseGet(() -> trainAndBuild(request, table, all));
  }

  /** Makes a vector index cover every fragment. Of its segments, only the sound ones may stay. */
  TableRef extend(
      IndexRequest request, Snapshot table, VectorModel model, List<IndexSegment> sound) {
    List<List<FragmentInfo>> old =
        sound.stream().map(segment -> Indexes.liveAmong(table, segment.fragments())).toList();
    return build(
        "Extending",
        request,
        table,
        model,
        planner(request, table).plan(table.fragments(), old),
        Training.of(Indexes.segmentsOf(table, request.name())));
  }

  /** Whether indexing these fragments is too much work for the driver. */
  boolean needsTasks(List<FragmentInfo> fragments) {
    return SegmentPlanner.rowsOf(fragments) > minRowsPerTask;
  }

  TableRef extendZonemap(IndexRequest request, Snapshot table, List<FragmentInfo> uncovered) {
    return new ZonemapExtension(runner, table, request)
        .run(
            uncovered,
            Math.min(runner.parallelism(), 1 + SegmentPlanner.rowsOf(uncovered) / minRowsPerTask));
  }

  /** Extends an index with Lance's own call, in a task. */
  TableRef extendWhole(Snapshot table, List<IndexSegment> index, WholeBuild.Work work) {
    return new WholeBuild(runner, table, index.get(0).name())
        .run("Extending", work, Training.of(index));
  }

  private SegmentPlanner planner(IndexRequest request, Snapshot table) {
    long needed =
        request.isVector() ? request.vectorSettings(table).minSegmentRows(table.countRows()) : 0;
    return new SegmentPlanner(
        Math.min(maxSegments, runner.parallelism()), Math.max(minRowsPerTask, needed));
  }

  private TableRef trainAndBuild(
      IndexRequest request, Snapshot table, List<List<FragmentInfo>> groups) {
    boolean isText = request.parameters() instanceof IndexParameters.Text;
    boolean needsTasks =
        isText
            ? table.canListFragments() && !table.fragments().isEmpty()
            : request.isVector() || (groups.size() > 1 && request.buildsInSegments(table));
    if (!needsTasks) {
      return request.buildAndCommit(table, null);
    }
    NewerFeatures.requireWritable(table);
    requireFreeName(request, table);
    FileChecks.requireReadable(table, fragment -> true);
    long rows = table.countRows();
    if (isText) {
      long tasks = rows / Math.min(minRowsPerTask, MIN_DOCUMENTS_PER_TASK);
      return new TextBuild(runner, table, request)
          .run(
              SegmentPlanner.divide(
                  table.fragments(), Math.max(1, Math.min(tasks, runner.parallelism()))));
    }
    VectorModel model =
        request.takesModel(table)
            ? new ModelTrainer(table, request).train(runner, planner(request, table).tasksFor(rows))
            : null;
    Optional<Training> training =
        request.parameters() instanceof IndexParameters.Vector vector
            ? Optional.of(Training.begun(requireNonNullElse(vector.lists(), 0), rows))
            : Optional.empty();
    return build("Building", request, table, model, groups, training);
  }

  private TableRef build(
      String verb,
      IndexRequest request,
      Snapshot table,
      @Nullable VectorModel model,
      List<List<FragmentInfo>> groups,
      Optional<Training> training) {
    NewerFeatures.requireWritable(table);
    if (request.buildsInSegments(table)) {
      return new SegmentBuild(runner, table, request, model).run(verb, groups, training);
    }
    // Checks the parameters before the task starts.
    request.forTable(table, model);
    TaskRunner.Task<VectorModel> shared =
        model == null ? null : runner.share(VectorModel.class, model);
    return new WholeBuild(runner, table, request.name())
        .run(
            "Building",
            base -> request.buildAndCommit(base, shared == null ? null : shared.run()),
            training);
  }

  private static void requireFreeName(IndexRequest request, Snapshot table) {
    if (table.indexSegments().stream()
        .anyMatch(
            index ->
                index.name().equals(request.name())
                    && !index.columns().equals(List.of(request.column())))) {
      throw new IllegalArgumentException(
          "There is an index "
              + request.name()
              + " on another column. Drop it, or choose another name.");
    }
  }
}
