package org.lance.spark.core.store.vector;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;
import org.lance.ipc.Query;
import org.lance.ipc.ScanOptions;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.core.knn.score.AxesFit;
import org.lance.spark.core.knn.score.CentroidRanking;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.Kernel;
import org.lance.spark.core.knn.score.LazyAxes;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.PrincipalAxes;
import org.lance.spark.core.knn.score.SearchContext;
import org.lance.spark.core.knn.score.VectorSink;
import org.lance.spark.core.knn.search.Clustering;
import org.lance.spark.core.knn.search.IvfSegment;
import org.lance.spark.core.knn.search.VectorTable;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.index.VectorIndexSettings;
import org.lance.spark.core.store.scan.NativeScan;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.RowSizes;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.SnapshotId;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableId;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowRange;
import org.lance.spark.core.zone.RowRanges;

/** The right side of a join, open in one task. */
public final class StoredVectorTable implements VectorTable, AutoCloseable {
  /** The stretches of the table that a sample comes from. */
  private static final int SAMPLED_RANGES = 16;

  /** Reading a vector by its id takes as long as scanning this many. */
  private static final int SCANNED_PER_FETCHED = 20;

  private record RankingKey(TableId table, List<Object> segments)
      implements MetadataCache.Key<CentroidRanking> {
    @Override
    public long bytesOf(CentroidRanking ranking) {
      return ranking.bytes();
    }
  }

  private record AxesKey(SnapshotId snapshot, String column, int dimension, Metric metric)
      implements MetadataCache.VersionKey<LazyAxes> {
    @Override
    public long bytesOf(LazyAxes axes) {
      return AxesFit.maxBytes(dimension);
    }
  }

  private final NearestPlan plan;
  private final SearchContext context;
  private final Snapshot snapshot;

  /**
   * Whether probes must list the live fragments. Lance keeps the entries of one whose vectors were
   * rewritten, and no longer masks them once that fragment has gone.
   */
  private boolean namesFragments;

  private final List<FragmentSlices> unindexed;
  private final IdentityHashMap<Clustering, CentroidRanking> rankings = new IdentityHashMap<>();
  private @Nullable LazyAxes axes;
  private @Nullable List<StoredSegment> segments;
  private @Nullable List<Clustering> clusterings;
  private long qualifyingRows = -1;
  private int probeBatchRows;
  private @Nullable LongPredicate isChosen;

  public StoredVectorTable(NearestPlan plan, SearchContext context) {
    this(plan, context, Caches.SESSIONS.open(plan.snapshot()));
  }

  private StoredVectorTable(NearestPlan plan, SearchContext context, Snapshot snapshot) {
    this.plan = plan;
    this.context = context;
    this.unindexed = plan.unindexedSlices();
    this.snapshot = snapshot;
  }

  public Snapshot snapshot() {
    return snapshot;
  }

  @Override
  public void scan(List<FragmentSlices> slices, VectorSink sink) {
    if (plan.chosen() == null) {
      send(new SliceReader(snapshot, vectors(plan.filter()), slices), sink);
      return;
    }
    for (FragmentSlices each : slices) {
      List<FragmentSlices> one = List.of(each);
      LongStream.Builder chosen = LongStream.builder();
      forEachId(RowFilter.NONE, isChosen(), one, chosen);
      long[] ids = chosen.build().toArray();
      if (ids.length > each.estimatedLiveRows() / SCANNED_PER_FETCHED) {
        send(new SliceReader(snapshot, vectors(RowFilter.NONE), one), sink);
      } else if (ids.length > 0) {
        send(SliceReader.ofIds(snapshot, vectors(RowFilter.NONE), ids, one), sink);
      }
    }
  }

  private void send(SliceReader rows, VectorSink sink) {
    try (rows) {
      while (rows.next()) {
        vectorsIn(rows.batch(), plan.column()).sendAll(isChosen(), sink);
      }
    }
  }

  @Override
  public List<FragmentSlices> slices() {
    return plan.slices().slices();
  }

  @Override
  public List<FragmentSlices> unindexedSlices() {
    return unindexed;
  }

  @Override
  public long scannedRows() {
    return plan.slices().estimatedLiveRows();
  }

  @Override
  public long qualifyingRows() {
    if (!plan.hasPrefilter()) {
      return scannedRows();
    }
    if (qualifyingRows < 0) {
      qualifyingRows =
          QualifyingRows.of(this, storedSegments().isEmpty() ? slices() : unindexed).count()
              + storedSegments().stream()
                  .mapToLong(segment -> segment.qualifyingRows().count())
                  .sum();
    }
    return qualifyingRows;
  }

  @Override
  public List<Clustering> clusterings() {
    if (clusterings == null) {
      List<StoredSegment> all = storedSegments();
      clusterings =
          IntStream.range(0, all.size())
              .boxed()
              .collect(
                  groupingBy(
                      i -> plan.segments().get(i).clustering(),
                      TreeMap::new,
                      mapping(all::get, toList())))
              .values()
              .stream()
              .map(same -> new Clustering(same.get(0).centroids(), List.copyOf(same)))
              .toList();
    }
    return clusterings;
  }

  @Override
  public CentroidRanking rankingOf(Clustering clustering, Kernel kernel) {
    return rankings.computeIfAbsent(
        clustering,
        unused -> {
          long[] sizes = clustering.sizes();
          return snapshot.cached(
              new RankingKey(
                  snapshot.id().table(),
                  clustering.segments().stream().map(IvfSegment::contentKey).toList()),
              () ->
                  new CentroidRanking(
                      clustering.centroids(), list -> sizes[list] > 0, plan.metric(), kernel));
        });
  }

  @Override
  public Optional<PrincipalAxes> axes(long pairs, Kernel kernel) {
    if (!AxesFit.mayPay(scannedRows(), plan.dimension())) {
      return Optional.empty();
    }
    if (axes == null) {
      axes =
          snapshot.cached(
              new AxesKey(snapshot.id(), plan.column(), plan.dimension(), plan.metric()),
              LazyAxes::new);
    }
    return axes.toSave(pairs, () -> AxesFit.of(sample(), plan.metric(), kernel));
  }

  /**
   * Opens a scan of the qualifying rows of one of the {@linkplain RightParts#listedPieces pieces}.
   */
  public ListedRows listedRows(ListedRows.Piece piece) {
    return storedSegments().get(piece.segment()).listedRows(piece.slices());
  }

  @Override
  public void probe(float[] query, int candidates, int probes, int efSearch, VectorSink sink) {
    Query nearest =
        new Query.Builder()
            .setColumn(LanceNames.inIndexCall(ColumnPath.of(plan.column())))
            .setKey(query)
            .setK(candidates)
            .setNprobes(probes)
            .setEf(efSearch)
            .setDistanceType(VectorIndexSettings.distanceType(plan.metric()))
            .build();
    ScanOptions.Builder options =
        vectors(plan.filter())
            .options(snapshot.schema())
            .batchSize(probeBatchRows())
            .collectStats(false)
            .nearest(nearest)
            .prefilter(true);
    if (namesFragments) {
      options.fragmentIds(snapshot.fragments().stream().map(FragmentInfo::id).toList());
    }
    boolean anySent = false;
    try (NativeScan scan = new NativeScan(snapshot, options.build())) {
      for (; scan.next(); anySent = true) {
        vectorsIn(scan.batch(), plan.column()).sendAll(sink);
      }
    } catch (StoreException.NotFound goneFragment) {
      if (namesFragments) {
        throw goneFragment;
      }
      namesFragments = true;
      if (!anySent) {
        probe(query, candidates, probes, efSearch, sink);
      }
    }
  }

  @Override
  public void close() {
    snapshot.close();
  }

  NearestPlan plan() {
    return plan;
  }

  /**
   * Returns a view of some qualifying rows, which lie in the given slices. It must not be closed.
   */
  StoredVectorTable among(ChosenRows rows, List<FragmentSlices> slices) {
    return new StoredVectorTable(plan.among(rows, slices), context, snapshot);
  }

  LongPredicate isChosen() {
    if (isChosen == null) {
      ChosenRows chosen = plan.chosen();
      isChosen = chosen == null ? rowId -> true : chosen.ids()::contains;
    }
    return isChosen;
  }

  int batchRows() {
    return RowWidth.batchRows(plan.rowBytes());
  }

  /** Counts a batch of row ids and vectors as read. */
  VectorBatch vectorsIn(VectorSchemaRoot batch, String column) {
    context.checkCancelled().run();
    VectorBatch vectors = new VectorBatch(batch, column);
    context.counters().add(Counter.BYTES_READ, vectors.bytes());
    return vectors;
  }

  void forEachId(
      RowFilter filter, LongPredicate isWanted, List<FragmentSlices> slices, LongConsumer action) {
    SliceReader.forEachBatch(
        snapshot,
        ScanSpec.ofIds(filter, Columns.ROW_ID),
        slices,
        batch -> {
          context.checkCancelled().run();
          LongStream.of(Longs.of(batch.getVector(Columns.ROW_ID))).filter(isWanted).forEach(action);
        });
  }

  /** Reads the vectors of a few stretches, spread evenly over the table. */
  private List<float[]> sample() {
    List<FragmentInfo> fragments = snapshot.fragments();
    long step =
        Math.max(
            1, fragments.stream().mapToLong(FragmentInfo::physicalRows).sum() / SAMPLED_RANGES);
    List<FragmentSlices> stretches = new ArrayList<>();
    long next = 0;
    for (FragmentInfo fragment :
        snapshot.hasReliableRowCounts() ? fragments : List.<FragmentInfo>of()) {
      List<RowRange> ranges = new ArrayList<>();
      for (; next < fragment.physicalRows(); next += step) {
        ranges.add(
            new RowRange(
                next,
                Math.min(fragment.physicalRows(), next + AxesFit.SAMPLE_ROWS / SAMPLED_RANGES)));
      }
      next -= fragment.physicalRows();
      if (!ranges.isEmpty()) {
        stretches.add(new FragmentSlices(fragment, new RowRanges(ranges)));
      }
    }
    List<float[]> sample = new ArrayList<>();
    // A scan of the snapshot may be paused on this thread, with a file half opened. Another scan in
    // its Lance session would wait for that file for ever.
    try (Snapshot apart = plan.snapshot().open()) {
      SliceReader.forEachBatch(
          apart,
          vectors(RowFilter.NONE),
          stretches,
          batch ->
              new VectorBatch(batch, plan.column())
                  .sendAll((rowId, vector) -> sample.add(vector.clone())));
    }
    return sample.subList(0, Math.min(sample.size(), AxesFit.SAMPLE_ROWS));
  }

  /** Lance reads the filter's columns in batches of the same size. */
  private int probeBatchRows() {
    if (probeBatchRows == 0) {
      probeBatchRows =
          RowSizes.batchRows(snapshot, snapshot.fragments(), plan.filter().columns(), batchRows());
    }
    return probeBatchRows;
  }

  ScanSpec vectors(RowFilter filter) {
    return new ScanSpec(
        List.of(ColumnPath.of(plan.column()), ColumnPath.of(Columns.ROW_ID)), filter, batchRows());
  }

  private List<StoredSegment> storedSegments() {
    if (segments == null) {
      VectorIndex index = plan.index();
      segments =
          index == null || !index.shape().allows(Strategy.BATCHED)
              ? List.of()
              : index.segments().stream()
                  .map(segment -> new StoredSegment(this, index, segment))
                  .toList();
    }
    return segments;
  }
}
