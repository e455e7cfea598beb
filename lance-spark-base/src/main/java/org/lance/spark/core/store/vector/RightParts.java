package org.lance.spark.core.store.vector;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.lance.spark.core.knn.score.Kernels;
import org.lance.spark.core.knn.score.SearchContext;
import org.lance.spark.core.knn.search.Clustering;
import org.lance.spark.core.knn.split.Group;
import org.lance.spark.core.knn.split.Groups;
import org.lance.spark.core.knn.split.NearbyLists;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.zone.FragmentInfo;

/** Divides the right side of a split join among tasks. */
public record RightParts(NearestPlan plan, int cores) {

  private static final long SCAN_TASK_BYTES = 128L << 20;

  /**
   * Each task that scans the table reads its segment's row ids. All of them read at most this share
   * of its vectors.
   */
  private static final double MAX_SHARE_OF_IDS = 0.25;

  /** Returns the groups, of at most about {@code maxRows} rows. */
  public Groups groups(long maxRows) {
    try (StoredVectorTable table =
        new StoredVectorTable(
            plan, new SearchContext(Kernels.plain(), (counter, amount) -> {}, () -> {}))) {
      List<Clustering> clusterings = table.clusterings();
      long listedRows =
          clusterings.stream()
              .mapToLong(clustering -> LongStream.of(clustering.sizes()).sum())
              .sum();
      // As few groups as keep every core busy, since each copy of a query starts with no bound.
      // They aim below the limit, since whole lists seldom add up to it exactly.
      double count = cores * Math.ceil(listedRows / (0.9 * maxRows) / cores);
      List<Group> groups = new ArrayList<>();
      for (int i = 0; i < clusterings.size(); i++) {
        long[] sizes = clusterings.get(i).sizes();
        int share = (int) Math.max(1, Math.round(count * LongStream.of(sizes).sum() / listedRows));
        groups.addAll(NearbyLists.group(i, clusterings.get(i).centroids(), sizes, share, maxRows));
      }
      // Every query goes to each group of slices, so beside an index there are as few as possible.
      plan
          .cut(
              table.unindexedSlices(), clusterings.isEmpty() ? cores : 1, maxRows * plan.rowBytes())
          .stream()
          .map(Group.OfSlices::of)
          .forEach(groups::add);
      return new Groups(groups, clusterings);
    }
  }

  /** Returns the work of the tasks that read the lists' vectors from the table. */
  public List<ListedRows.Piece> listedPieces() {
    List<VectorIndex.Segment> segments = plan.segments();
    List<ListedRows.Piece> pieces = new ArrayList<>();
    for (int i = 0; i < segments.size(); i++) {
      VectorIndex.Segment segment = segments.get(i);
      long rows = segment.fragments().stream().mapToLong(FragmentInfo::physicalRows).sum();
      long maxBytes =
          Math.min(
              StoredSegment.MAX_SCANNED_ROWS * plan.rowBytes(),
              Math.max(SCAN_TASK_BYTES, (long) (rows * Long.BYTES / MAX_SHARE_OF_IDS)));
      int tasks =
          (int)
              Math.max(
                  1,
                  Math.min(
                      (double) cores / segments.size(),
                      MAX_SHARE_OF_IDS * plan.rowBytes() / Long.BYTES));
      for (List<FragmentSlices> slices :
          plan.cut(segment.among(plan.slices().slices()), tasks, maxBytes)) {
        pieces.add(new ListedRows.Piece(segment.clustering(), i, slices));
      }
    }
    return pieces;
  }
}
