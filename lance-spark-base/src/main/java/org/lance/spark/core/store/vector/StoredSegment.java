package org.lance.spark.core.store.vector;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.knn.score.VectorSink;
import org.lance.spark.core.knn.search.IvfSegment;
import org.lance.spark.core.knn.search.ListPart;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.ivf.IvfLayout;
import org.lance.spark.core.store.ivf.ListFile;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.SnapshotId;
import org.lance.spark.core.store.table.TableId;
import org.lance.spark.core.zone.RowAddress;

/** A segment of an IVF index, read from the table's files. */
final class StoredSegment implements IvfSegment {
  /** A segment whose lists have at most this share of dead entries is not worth counting. */
  private static final double FEW_DEAD = 0.01;

  private static final int BATCHES_PER_READ = 8;

  /** Keeps the map from a scan's rows to their lists to about the size of a task's buffer. */
  static final long MAX_SCANNED_ROWS = 1 << 21;

  /**
   * The cache key of a segment's lists. If the vectors are read from the table and not from the
   * index, the key includes the table's version.
   */
  private record ContentKey(TableId table, UUID segment, Optional<SnapshotId> vectorsFrom)
      implements Caches.Key {}

  private record SizesKey(SnapshotId snapshot, UUID segment, QualifyingRows.Key rows)
      implements MetadataCache.VersionKey<int[]> {
    @Override
    public long bytesOf(int[] sizes) {
      return (long) sizes.length * Integer.BYTES;
    }
  }

  private final StoredVectorTable table;
  private final VectorIndex.Segment segment;
  private final IvfLayout layout;
  private final ListFile file;
  private final ContentKey key;

  /** The segment's part of the slices in which rows may qualify. */
  private final List<FragmentSlices> slices;

  private @Nullable QualifyingRows qualifyingRows;

  StoredSegment(StoredVectorTable table, VectorIndex index, VectorIndex.Segment segment) {
    SnapshotId snapshot = table.snapshot().id();
    this.table = table;
    this.segment = segment;
    this.layout = IvfLayout.of(table.snapshot(), index.name(), segment.home(), segment.uuid());
    this.file = new ListFile(segment.home(), segment.uuid(), layout);
    this.key =
        new ContentKey(
            snapshot.table(),
            segment.uuid(),
            Optional.of(snapshot).filter(id -> index.shape().loadsByScanning()));
    this.slices = segment.among(table.slices());
  }

  @Override
  public Object contentKey() {
    return key;
  }

  @Override
  public int listSize(int list) {
    return layout.listSize(list);
  }

  @Override
  public int[] qualifyingSizes() {
    if (!table.plan().hasPrefilter()
        && layout.rows()
            <= (1 + FEW_DEAD)
                * slices.stream().mapToLong(FragmentSlices::estimatedLiveRows).sum()) {
      return IntStream.range(0, layout.lists()).map(layout::listSize).toArray();
    }
    return table
        .snapshot()
        .cached(
            new SizesKey(
                table.snapshot().id(), segment.uuid(), QualifyingRows.keyOf(table, slices)),
            () -> {
              int[] sizes = new int[layout.lists()];
              LongPredicate qualifying = qualifying();
              forEachEntry((list, rowId) -> sizes[list] += qualifying.test(rowId) ? 1 : 0);
              return sizes;
            });
  }

  @Override
  public boolean loadsByScanning() {
    return key.vectorsFrom.isPresent();
  }

  @Override
  public void load(List<ListPart> wanted, IntFunction<VectorSink> sinkOfList) {
    List<ListFile.Part> parts =
        wanted.stream()
            .map(
                part ->
                    new ListFile.Part(
                        part.list(),
                        part.start(listSize(part.list())),
                        part.end(listSize(part.list()))))
            .toList();
    if (loadsByScanning()) {
      loadFromTable(parts, sinkOfList);
      return;
    }
    boolean normalized = layout.metric().equals("cosine");
    for (List<ListFile.Part> some : inReads(parts)) {
      file.read(
          some,
          table.batchRows(),
          batch -> {
            VectorBatch vectors = table.vectorsIn(batch, ListFile.VECTORS);
            return (list, row) -> {
              float[] vector = vectors.vector(row);
              // Normalizing a zero vector, which has no cosine, divides by zero.
              if (vector != null && (!normalized || Float.isFinite(vector[0]))) {
                sinkOfList.apply(list).accept(vectors.rowId(row), vector);
              }
            };
          });
    }
  }

  /** Lance reads far ahead, outside the heap, so no one read may cover much. */
  private List<List<ListFile.Part>> inReads(List<ListFile.Part> parts) {
    int maxRows = BATCHES_PER_READ * table.batchRows();
    List<List<ListFile.Part>> reads = new ArrayList<>();
    int room = 0;
    for (ListFile.Part part : parts) {
      for (int start = part.start(); start < part.end(); ) {
        if (room == 0) {
          reads.add(new ArrayList<>());
          room = maxRows;
        }
        int rows = Math.min(room, part.end() - start);
        reads.get(reads.size() - 1).add(new ListFile.Part(part.list(), start, start + rows));
        start += rows;
        room -= rows;
      }
    }
    return reads;
  }

  @Override
  public void forEachEntry(EntryVisitor visitor) {
    file.readIds(everyList(), visitor::visit);
  }

  @Override
  public LongPredicate qualifying() {
    if (table.plan().hasPrefilter()
        || table.snapshot().hasStableRowIds()
        || slices.stream().anyMatch(each -> !each.isWhole() || each.fragment().deletedRows() > 0)) {
      return qualifyingRows().ids()::contains;
    }
    // Without stable row ids, a row's id is its address, whose high bits are its fragment id.
    BitSet fragments = new BitSet();
    slices.forEach(each -> fragments.set(each.fragment().id()));
    return rowId -> fragments.get(RowAddress.fragmentOf(rowId));
  }

  QualifyingRows qualifyingRows() {
    if (qualifyingRows == null) {
      qualifyingRows = QualifyingRows.of(table, slices);
    }
    return qualifyingRows;
  }

  List<float[]> centroids() {
    return layout.centroids();
  }

  ListedRows listedRows(List<FragmentSlices> piece) {
    return new ListedRows(table, file, everyList(), table.plan().filter(), table.isChosen(), piece);
  }

  /** Loads every live row, whatever the filter, since the lists may be cached for other joins. */
  private void loadFromTable(List<ListFile.Part> parts, IntFunction<VectorSink> sinkOfList) {
    long rowBytes = table.plan().rowBytes();
    List<FragmentSlices> whole = segment.fragments().stream().map(FragmentSlices::whole).toList();
    for (List<FragmentSlices> piece : table.plan().cut(whole, 1, MAX_SCANNED_ROWS * rowBytes)) {
      try (ListedRows rows =
          new ListedRows(table, file, parts, RowFilter.NONE, rowId -> true, piece)) {
        while (rows.next()) {
          sinkOfList.apply(rows.list()).accept(rows.rowId(), rows.vector());
        }
      }
    }
  }

  private List<ListFile.Part> everyList() {
    return file.whole(IntStream.range(0, layout.lists()).toArray());
  }
}
