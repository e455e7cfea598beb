package org.lance.spark.core.store.index;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.lance.spark.core.zone.FragmentInfo;

/** Divides fragments into the segments of an index, one for each task. */
record SegmentPlanner(int cores, long minRowsPerTask) {
  /** Limits the number of segments, since every query opens all of them. */
  static final int MAX_SEGMENTS = 32;

  /** Leaves room for the segments of later rows. */
  private static final int MAX_TASKS = MAX_SEGMENTS / 2;

  /** A segment this small is quickly built again, which lets OPTIMIZE merge its fragments. */
  private static final long SMALL_ROWS = 1 << 16;

  /** Lance's file reader takes row numbers as ints. */
  private static final long MAX_ROWS = 1 << 30;

  static long rowsOf(List<FragmentInfo> fragments) {
    return fragments.stream().mapToLong(FragmentInfo::liveRows).sum();
  }

  int tasksFor(long rows) {
    return (int) Math.max(1, Math.min(Math.min(MAX_TASKS, cores), rows / minRowsPerTask));
  }

  /**
   * Returns the segments to build, so that with some of the old ones they cover all the fragments.
   *
   * <p>Segments are never merged, since Lance ruins most kinds of codes that way. Instead the rows
   * of a small one are indexed again, once as many new rows have come; so this happens to a row
   * only a few times.
   *
   * @param old the live fragments of each segment that may be kept
   */
  List<List<FragmentInfo>> plan(List<FragmentInfo> fragments, List<List<FragmentInfo>> old) {
    Deque<List<FragmentInfo>> kept =
        new ArrayDeque<>(
            old.stream().sorted(Comparator.comparingLong(SegmentPlanner::rowsOf)).toList());
    long rows = rowsOf(fragments) - old.stream().mapToLong(SegmentPlanner::rowsOf).sum();
    int tasks = tasksFor(rows);
    while (!kept.isEmpty() && isWorthJoining(rowsOf(kept.getFirst()), rows)) {
      rows += rowsOf(kept.removeFirst());
    }
    if (kept.size() + tasks > MAX_SEGMENTS) {
      while (kept.size() > MAX_TASKS) {
        rows += rowsOf(kept.removeFirst());
      }
      // Ends well below the limit, so that the next runs are cheap again.
      tasks = Math.min(tasksFor(rows), MAX_TASKS / 2);
    }
    Set<FragmentInfo> covered = kept.stream().flatMap(List::stream).collect(toSet());
    return divide(
        fragments.stream().filter(fragment -> !covered.contains(fragment)).toList(),
        Math.max(tasks, rows / MAX_ROWS + 1));
  }

  private boolean isWorthJoining(long segmentRows, long newRows) {
    return segmentRows < minRowsPerTask / 2 && segmentRows <= Math.max(SMALL_ROWS, newRows);
  }

  /** Divides the fragments into consecutive groups of about equal rows. */
  static List<List<FragmentInfo>> divide(List<FragmentInfo> fragments, long tasks) {
    long rows = Math.max(1, rowsOf(fragments));
    Map<Long, List<FragmentInfo>> groups = new TreeMap<>();
    long before = 0;
    for (FragmentInfo fragment : fragments) {
      groups
          .computeIfAbsent(
              Math.min(tasks - 1, (before + fragment.liveRows() / 2) * tasks / rows),
              task -> new ArrayList<>())
          .add(fragment);
      before += fragment.liveRows();
    }
    return List.copyOf(groups.values());
  }
}
