package org.lance.spark.core.store.vector;

import static java.util.stream.Collectors.toSet;

import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.knn.plan.IndexShape;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.core.knn.score.Kernels;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.RowPacker;
import org.lance.spark.core.knn.search.ProbeTuner;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SlicePlan;
import org.lance.spark.core.slice.SplitPlanner;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * The right side of a nearest-neighbour join, planned against one snapshot.
 *
 * @param chosen if not null, only these rows qualify. They all pass the filter
 * @param slices the rows that may pass the filter
 * @param rowBytes about the bytes of a stored vector
 * @param dimension the length of the vectors; for a plain array, an estimate
 * @param whyExact the reason why the search uses no index; empty if it uses one
 */
public record NearestPlan(
    TableRef snapshot,
    String column,
    RowFilter filter,
    @Nullable ChosenRows chosen,
    SlicePlan slices,
    SplitPlanner.SplitCost splitCost,
    long rowBytes,
    int dimension,
    SearchRequest request,
    @Nullable VectorIndex index,
    String whyExact)
    implements Serializable {

  /**
   * Plans a search of {@code column} among the rows that a scan would return.
   *
   * @param asked the search, with no index yet
   * @param byKey whether each query searches only the rows that have its key
   */
  public static NearestPlan of(
      PlannedScan rows,
      @Nullable ChosenRows chosen,
      String column,
      SearchRequest asked,
      boolean byKey) {
    try (Snapshot snapshot = rows.snapshot().open()) {
      SearchParameters parameters = asked.parameters();
      VectorIndex.Choice choice;
      if (parameters.strategy() == Strategy.EXACT) {
        choice = new VectorIndex.NotFound("as asked");
      } else if (byKey && parameters.asksForTuning()) {
        choice = new VectorIndex.NotFound("a recall cannot be measured for each key");
      } else {
        choice =
            VectorIndex.choose(
                snapshot,
                column,
                asked.ranking().metric(),
                new ProbeLimits(asked, rows.filter(), chosen != null || byKey));
      }
      VectorIndex index = choice instanceof VectorIndex.Found found ? found.index() : null;
      // Caps k at the table's row count, since a larger k would only make the query blocks smaller.
      int cappedK = (int) Math.max(1, Math.min(asked.k(), snapshot.countRows()));
      long rowBytes = RowWidth.of(snapshot, List.of(column));
      Field field = Columns.find(snapshot.schema(), ColumnPath.of(column)).orElseThrow();
      return new NearestPlan(
          rows.snapshot(),
          column,
          rows.filter(),
          chosen,
          rows.slices(),
          SliceReader.splitCost(snapshot, rows.filter()),
          rowBytes,
          field.getType() instanceof ArrowType.FixedSizeList list
              ? list.getListSize()
              : (int) Math.max(1, rowBytes / VectorBatch.bytesOf(field.getChildren().get(0))),
          new SearchRequest(
              asked.ranking(),
              asked.limit().withK(cappedK),
              parameters,
              index == null ? null : index.shape()),
          index,
          choice instanceof VectorIndex.NotFound none ? none.reason() : "");
    }
  }

  /** Returns the metric of a column's vector index, if it has one. */
  public static Optional<Metric> indexedMetric(TableRef table, String column) {
    return table.read(snapshot -> VectorIndex.metricOf(snapshot, column));
  }

  public NearestPlan with(SearchParameters parameters) {
    return new NearestPlan(
        snapshot,
        column,
        filter,
        chosen,
        slices,
        splitCost,
        rowBytes,
        dimension,
        request.with(parameters),
        index,
        whyExact);
  }

  /** Returns the plan for some of the slices. */
  public NearestPlan in(List<FragmentSlices> some) {
    return new NearestPlan(
        snapshot,
        column,
        filter,
        chosen,
        slices.narrowedTo(some),
        splitCost,
        rowBytes,
        dimension,
        request,
        index,
        whyExact);
  }

  /** Returns the plan for the rows that the index covers, or fails if there is no index. */
  public NearestPlan ofIndexedRows() {
    if (index == null) {
      throw new IllegalArgumentException(
          "fast_search reads only an index, but "
              + whyExact
              + ". Leave it out, or run CREATE INDEX.");
    }
    Set<FragmentSlices> unindexed = Set.copyOf(unindexedSlices());
    if (unindexed.isEmpty()) {
      return this;
    }
    // Lance's own search would read the other rows too.
    return in(slices.slices().stream().filter(each -> !unindexed.contains(each)).toList())
        .with(
            request
                .parameters()
                .withStrategy(
                    index.shape().allows(Strategy.BATCHED) ? Strategy.BATCHED : Strategy.EXACT));
  }

  /** Returns the plan for some of the qualifying rows, which lie in the given slices. */
  NearestPlan among(ChosenRows rows, List<FragmentSlices> holding) {
    return new NearestPlan(
        snapshot,
        column,
        RowFilter.NONE,
        rows,
        slices.narrowedTo(holding),
        splitCost,
        rowBytes,
        dimension,
        request,
        index,
        whyExact);
  }

  /** See {@link ChosenRows#choose}. */
  public void chooseRows() {
    if (chosen != null) {
      chosen.choose();
    }
  }

  boolean hasPrefilter() {
    return !filter.isNone() || chosen != null;
  }

  /** Whether every query gets one of Lance's own searches. */
  public boolean onlyProbes() {
    return index != null
        && index.shape().resolve(request.parameters().strategy()) == Strategy.PROBE;
  }

  /** Whether the vectors of the index's lists have to come from the table. */
  public boolean loadsByScanning() {
    return index != null && index.shape().loadsByScanning();
  }

  /** The memory that all the vectors to be searched would take. */
  public long workingSetBytes() {
    return index != null
        ? index.shape().workingSetBytes()
        : RowPacker.packedBytes(slices.estimatedLiveRows(), dimension);
  }

  /**
   * Cuts slices into at least as many tasks as there are cores, of at most about {@code maxBytes}
   * of vectors.
   */
  public List<List<FragmentSlices>> cut(List<FragmentSlices> some, int cores, long maxBytes) {
    return some.isEmpty()
        ? List.of()
        : new SplitPlanner(rowBytes, cores, maxBytes, splitCost).split(List.of(some));
  }

  Metric metric() {
    return request.ranking().metric();
  }

  List<VectorIndex.Segment> segments() {
    return index == null ? List.of() : index.segments();
  }

  List<FragmentSlices> unindexedSlices() {
    Set<FragmentInfo> indexed =
        segments().stream().flatMap(segment -> segment.fragments().stream()).collect(toSet());
    return slices.slices().stream().filter(each -> !indexed.contains(each.fragment())).toList();
  }

  /**
   * The plan as EXPLAIN shows it. {@code tuned} is the choice for a target recall, once it is made.
   */
  public String describe(boolean split, Optional<ProbeTuner.Choice> tuned) {
    String prefilter = filter.isNone() ? "none" : filter.describe() + ", " + slices.describe();
    String search = index == null ? "exact (" + whyExact + ")" : describe(index, split, tuned);
    return "strategy: "
        + search
        + ", prefilter: "
        + prefilter
        + (chosen == null ? "" : ", evaluated by Spark: " + chosen)
        + ", kernel: "
        + (Kernels.isSimd() ? "simd" : "plain");
  }

  private String describe(VectorIndex searched, boolean split, Optional<ProbeTuner.Choice> tuned) {
    Strategy requested = request.parameters().strategy();
    Strategy preferred = requested == Strategy.AUTO ? Strategy.BATCHED : requested;
    String strategy =
        searched.shape().allows(preferred)
            ? preferred.label()
            : searched.shape().requiredStrategy().label() + " (" + searched.restriction() + ")";
    return strategy
        + (requested == Strategy.AUTO && !split && !request.needsTuning()
            ? " (auto: each block takes the cheapest)"
            : "")
        + ", index: "
        + searched.name()
        + " ("
        + searched.type()
        + "), probes: "
        + describeProbes(searched.shape(), tuned)
        + (searched.warning().isEmpty() ? "" : ", warning: " + searched.warning());
  }

  private String describeProbes(IndexShape shape, Optional<ProbeTuner.Choice> tuned) {
    if (!request.needsTuning()) {
      return request.parameters().probes(shape, request.k(), 1) + " of " + shape.lists();
    }
    double target = request.parameters().targetRecall();
    return tuned
        .map(
            choice ->
                String.format(
                    Locale.ROOT,
                    "%d of %d (recall %.3f measured, for a target of %s)",
                    choice.probes(),
                    shape.lists(),
                    choice.recall(),
                    target))
        .orElse("to be measured for a recall of " + target);
  }
}
