package org.lance.spark.core.store.vector;

import java.io.Serializable;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.spark.core.knn.plan.IndexShape;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.index.Indexes;
import org.lance.spark.core.store.ivf.CentroidFit;
import org.lance.spark.core.store.ivf.IvfLayout;
import org.lance.spark.core.store.ivf.ListFile;
import org.lance.spark.core.store.page.NullElements;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.HalfFloats;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * The vector index that a join searches.
 *
 * @param restriction why one of the indexed strategies cannot search it; empty if both can
 * @param warning advice to train it again, or empty
 */
public record VectorIndex(
    String name,
    String type,
    IndexShape shape,
    List<Segment> segments,
    String restriction,
    String warning)
    implements Serializable {

  /**
   * An index segment.
   *
   * @param home the table that holds its files
   * @param fragments the live fragments that it covers
   * @param clustering a number, from 0, that segments share if they have the same centroids
   */
  public record Segment(UUID uuid, TableLocation home, List<FragmentInfo> fragments, int clustering)
      implements Serializable {
    /** Returns those of the slices that the segment covers. */
    List<FragmentSlices> among(List<FragmentSlices> slices) {
      Set<FragmentInfo> covered = Set.copyOf(fragments);
      return slices.stream().filter(each -> covered.contains(each.fragment())).toList();
    }
  }

  /** An index, or the reason for searching without one. */
  sealed interface Choice {}

  record Found(VectorIndex index) implements Choice {}

  record NotFound(String reason) implements Choice {}

  /** Returns the metric for which the column has the index that covers the most rows. */
  static Optional<Metric> metricOf(Snapshot snapshot, String column) {
    return Stream.of(Metric.values())
        .map(
            metric ->
                Map.entry(
                    metric,
                    rowsOf(choose(snapshot, column, metric, ProbeLimits.ofOneCandidate(metric)))))
        .filter(indexed -> indexed.getValue() >= 0)
        .max(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey);
  }

  /** Chooses, among the column's indexes for this metric, the one that covers the most rows. */
  static Choice choose(Snapshot snapshot, String column, Metric metric, ProbeLimits limits) {
    Map<String, List<IndexSegment>> byName =
        snapshot.indexSegmentsOn(ColumnPath.of(column)).stream()
            .collect(Collectors.groupingBy(IndexSegment::name, TreeMap::new, Collectors.toList()));
    return byName.values().stream()
        .map(segments -> inspect(snapshot, column, metric, limits, segments))
        .max(Comparator.comparingLong(VectorIndex::rowsOf))
        .orElse(new NotFound(column + " has no vector index"));
  }

  private static long rowsOf(Choice choice) {
    return choice instanceof Found found ? found.index.shape.rows() : -1;
  }

  private static Choice inspect(
      Snapshot snapshot,
      String column,
      Metric metric,
      ProbeLimits limits,
      List<IndexSegment> stored) {
    String name = stored.get(0).name();
    Field field = Columns.find(snapshot.schema(), ColumnPath.of(column)).orElseThrow();
    if (!(field.getType() instanceof ArrowType.FixedSizeList list)) {
      return new NotFound(column + " is not a vector column");
    }
    if (VectorBatch.bytesOf(field.getChildren().get(0)) == Double.BYTES) {
      return new NotFound("the index " + name + " holds doubles");
    }
    // Rejects an index whose segments overlap, or whose table has no row counts. Reading the
    // statistics of such an index would make Lance commit a repair to the table.
    Set<Integer> seenFragments = new HashSet<>();
    if (!snapshot.canListFragments()
        || !stored.stream()
            .flatMap(segment -> segment.fragments().stream())
            .allMatch(seenFragments::add)) {
      return new NotFound(
          "the index "
              + name
              + " does not record rightly which fragments it holds; build it again");
    }
    // The IVF lists still have the old row addresses, and Lance's own search fails on them too.
    if (stored.stream().anyMatch(snapshot::awaitsRemap)) {
      return new NotFound(
          "a compaction has deferred the remapping of the index " + name + "; build it again");
    }
    List<IndexSegment> live =
        stored.stream()
            .filter(segment -> !Indexes.liveAmong(snapshot, segment.fragments()).isEmpty())
            .toList();
    if (live.isEmpty()) {
      return new NotFound("the index " + name + " covers none of the table's rows");
    }
    try {
      if (stored.stream().anyMatch(segment -> Indexes.isForeign(snapshot, segment))) {
        return new NotFound(
            "the index " + name + " has a newer Lance's format; build it again here");
      }
      List<IvfLayout> layouts = IvfLayout.ofAll(snapshot, live);
      IvfLayout first = layouts.get(0);
      if (!layouts.stream()
          .allMatch(layout -> Metric.named(layout.metric()).equals(Optional.of(metric)))) {
        return new NotFound(
            "the index " + name + " is for " + first.metric() + ", not " + metric.label());
      }
      List<Segment> segments = segmentsOf(snapshot, live, layouts);
      return found(
          name,
          list.getListSize(),
          !listsHoldVectors(snapshot, field, first, segments),
          segments,
          layouts,
          limits.whyNotProbed(snapshot, stored, first),
          CentroidFit.warning(snapshot, live).orElse(""));
    } catch (StoreException e) {
      return new NotFound(
          "the index " + name + " cannot be read; build it again. " + e.getMessage());
    }
  }

  private static List<Segment> segmentsOf(
      Snapshot snapshot, List<IndexSegment> stored, List<IvfLayout> layouts) {
    // Equal centroids are one instance, which makes their lists equal.
    List<List<float[]>> distinct = layouts.stream().map(IvfLayout::centroids).distinct().toList();
    return IntStream.range(0, stored.size())
        .mapToObj(
            i ->
                new Segment(
                    stored.get(i).uuid(),
                    Manifest.homeOf(snapshot, stored.get(i).base()),
                    Indexes.liveAmong(snapshot, stored.get(i).fragments()),
                    distinct.indexOf(layouts.get(i).centroids())))
        .toList();
  }

  /**
   * Whether the vectors in the index give the table's scores. A flat cosine index has unit vectors.
   * They do, unless they were rounded to float16, or a NULL element has become a number.
   */
  private static boolean listsHoldVectors(
      Snapshot snapshot, Field column, IvfLayout layout, List<Segment> segments) {
    return layout.storesOriginalVectors()
        || (!layout.isQuantized()
            && !HalfFloats.isHalf(column.getChildren().get(0))
            && NullElements.areAbsent(
                snapshot,
                segments.stream().flatMap(segment -> segment.fragments().stream()).toList(),
                column.getName()));
  }

  private static Choice found(
      String name,
      int dimension,
      boolean loadsByScanning,
      List<Segment> segments,
      List<IvfLayout> layouts,
      Optional<String> notProbed,
      String warning) {
    IvfLayout first = layouts.get(0);
    Optional<String> notBatched =
        IntStream.range(0, segments.size())
            .mapToObj(
                i ->
                    new ListFile(segments.get(i).home(), segments.get(i).uuid(), layouts.get(i))
                        .problem())
            .flatMap(Optional::stream)
            .findFirst();
    Strategy requiredStrategy = Strategy.AUTO;
    String restriction = "";
    if (notBatched.isPresent()) {
      if (notProbed.isPresent()) {
        return new NotFound("the index " + name + " cannot be used: " + notBatched.get());
      }
      requiredStrategy = Strategy.PROBE;
      restriction = "not batched: " + notBatched.get();
    } else if (notProbed.isPresent()) {
      requiredStrategy = Strategy.BATCHED;
      restriction = "not probed: " + notProbed.get();
    }
    long rows =
        segments.stream()
            .flatMap(segment -> segment.fragments().stream())
            .mapToLong(FragmentInfo::liveRows)
            .sum();
    IndexShape shape =
        new IndexShape(
            dimension,
            Math.max(1, rows),
            layouts.stream().mapToInt(IvfLayout::lists).max().orElseThrow(),
            first.isQuantized(),
            loadsByScanning,
            requiredStrategy);
    return new Found(new VectorIndex(name, first.type(), shape, segments, restriction, warning));
  }
}
