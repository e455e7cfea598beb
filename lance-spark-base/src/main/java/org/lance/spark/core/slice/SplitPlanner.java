package org.lance.spark.core.slice;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.lance.spark.core.zone.RowRanges;

/**
 * Divides a scan's slices among tasks of about equal size, keeping the order of the rows.
 *
 * @param rowBytes the bytes read for each row
 * @param maxBytes the target size of a task, if that gives every core one
 */
public record SplitPlanner(long rowBytes, int cores, long maxBytes, SplitCost splitCost) {
  /** Opening a fragment takes about as long as reading this many bytes. */
  private static final long OPEN_BYTES = 1L << 20;

  /** What it costs to read a fragment in several pieces. */
  public enum SplitCost {
    /** Each piece reads only its own rows. */
    FREE(OPEN_BYTES, Integer.MAX_VALUE),
    /** Each piece reads some columns of the other pieces' rows too. */
    COSTLY(32L << 20, 8),
    /**
     * The same, and a piece of an eighth of the fragment or less is read by its row ids, which is
     * many times slower than a scan of narrow columns.
     */
    BY_ID_IF_SMALL(32L << 20, 8),
    /** The fragment must not be cut, because its row count is unreliable. */
    NEVER(Long.MAX_VALUE, 1);

    private final long minPieceBytes;

    /** The most pieces for one fragment. The number of cores is used instead if it is larger. */
    private final int maxPieces;

    SplitCost(long minPieceBytes, int maxPieces) {
      this.minPieceBytes = minPieceBytes;
      this.maxPieces = maxPieces;
    }
  }

  /** Returns the slices of each task. A task never has slices from two groups. */
  public List<List<FragmentSlices>> split(Collection<List<FragmentSlices>> groups) {
    double total = groups.stream().mapToDouble(this::costOf).sum();
    // Aim for the nearest multiple of the cores, so that no core is idle during the last tasks.
    // Rounding up would add partial aggregates and shuffle files to save a task a few bytes.
    double taskBytes = total / (cores * Math.max(1, Math.round(total / maxBytes / cores)));
    return groups.stream()
        .map(group -> group.stream().flatMap(slices -> cut(slices, taskBytes)).toList())
        .flatMap(pieces -> pack(pieces, taskBytes).stream())
        .toList();
  }

  private Stream<FragmentSlices> cut(FragmentSlices slices, double taskBytes) {
    long rows = slices.rows().rowCount();
    double bytes = (double) rows * rowBytes;
    long pieces =
        Math.min(
            Math.min(Math.max(splitCost.maxPieces, cores), Math.round(costOf(slices) / taskBytes)),
            (long) (bytes / Math.min(splitCost.minPieceBytes, maxBytes)));
    long stored = slices.fragment().physicalRows();
    if (splitCost == SplitCost.BY_ID_IF_SMALL && rows > stored / 8) {
      pieces = Math.min(pieces, 7 * rows / stored);
    }
    return pieces <= 1 || splitCost == SplitCost.NEVER
        ? Stream.of(slices)
        : slices.rows().split((rows + pieces - 1) / pieces).stream()
            .map(piece -> new FragmentSlices(slices.fragment(), piece));
  }

  /**
   * Packs consecutive pieces into tasks. The total cost is divided into equal shares, and each
   * piece goes to the task whose share contains the piece's midpoint.
   */
  private Collection<List<FragmentSlices>> pack(List<FragmentSlices> pieces, double taskBytes) {
    double total = costOf(pieces);
    double share = total / Math.max(1, Math.round(total / taskBytes));
    Map<Long, List<FragmentSlices>> tasks = new LinkedHashMap<>();
    double before = 0;
    for (FragmentSlices whole : pieces) {
      for (FragmentSlices piece : cutAfter(share - before % share, whole, share)) {
        long task = (long) ((before + costOf(piece) / 2) / share);
        tasks.computeIfAbsent(task, key -> new ArrayList<>()).add(piece);
        before += costOf(piece);
      }
    }
    return tasks.values();
  }

  /**
   * Cuts a piece where a task's share ends, if that is free. With few fragments to a task, one more
   * would leave the other cores idle for long.
   */
  private List<FragmentSlices> cutAfter(double bytes, FragmentSlices piece, double share) {
    double least = Math.max((double) Math.max(OPEN_BYTES, rowBytes), share / 8);
    if (splitCost != SplitCost.FREE || Math.min(bytes, costOf(piece) - bytes) < least) {
      return List.of(piece);
    }
    RowRanges first = piece.rows().split((long) (bytes / rowBytes)).get(0);
    return List.of(
        new FragmentSlices(piece.fragment(), first),
        new FragmentSlices(piece.fragment(), piece.rows().minus(first)));
  }

  private double costOf(List<FragmentSlices> group) {
    return group.stream().mapToDouble(this::costOf).sum();
  }

  private double costOf(FragmentSlices slices) {
    return Math.max(OPEN_BYTES, (double) slices.rows().rowCount() * rowBytes);
  }
}
