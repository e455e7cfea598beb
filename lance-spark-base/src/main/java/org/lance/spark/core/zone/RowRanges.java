package org.lance.spark.core.zone;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * A set of row offsets in one fragment, deleted rows included. The constructor copies the ranges,
 * drops the empty ones, and sorts and merges the rest.
 */
public record RowRanges(List<RowRange> ranges) implements Serializable {
  public RowRanges {
    ranges = merged(ranges);
  }

  public static RowRanges of(long start, long endExclusive) {
    return new RowRanges(List.of(new RowRange(start, endExclusive)));
  }

  public boolean isEmpty() {
    return ranges.isEmpty();
  }

  public long rowCount() {
    long rows = 0;
    for (RowRange range : ranges) {
      rows += range.length();
    }
    return rows;
  }

  public RowRanges intersect(RowRanges other) {
    List<RowRange> shared = new ArrayList<>();
    int mine = 0;
    int theirs = 0;
    while (mine < ranges.size() && theirs < other.ranges.size()) {
      RowRange a = ranges.get(mine);
      RowRange b = other.ranges.get(theirs);
      // Ranges that do not meet give an empty one, which the constructor drops.
      shared.add(new RowRange(Math.max(a.start(), b.start()), Math.min(a.end(), b.end())));
      if (a.end() < b.end()) {
        mine++;
      } else {
        theirs++;
      }
    }
    return new RowRanges(shared);
  }

  public RowRanges minus(RowRanges other) {
    List<RowRange> gaps = new ArrayList<>();
    long start = 0;
    for (RowRange range : other.ranges) {
      gaps.add(new RowRange(start, range.start()));
      start = range.end();
    }
    gaps.add(new RowRange(start, Long.MAX_VALUE));
    return intersect(new RowRanges(gaps));
  }

  /**
   * Splits the rows, in order, into pieces of at most {@code maxRows} rows, which must be positive.
   */
  public List<RowRanges> split(long maxRows) {
    List<RowRanges> pieces = new ArrayList<>();
    List<RowRange> piece = new ArrayList<>();
    long remaining = maxRows;
    for (RowRange range : ranges) {
      long start = range.start();
      while (start < range.end()) {
        long taken = Math.min(remaining, range.end() - start);
        piece.add(new RowRange(start, start + taken));
        start += taken;
        remaining -= taken;
        if (remaining == 0) {
          pieces.add(new RowRanges(piece));
          piece.clear();
          remaining = maxRows;
        }
      }
    }
    if (!piece.isEmpty()) {
      pieces.add(new RowRanges(piece));
    }
    return pieces;
  }

  private static List<RowRange> merged(List<RowRange> ranges) {
    List<RowRange> sorted = new ArrayList<>(ranges);
    sorted.removeIf(range -> range.length() <= 0);
    sorted.sort(Comparator.comparingLong(RowRange::start));
    List<RowRange> merged = new ArrayList<>();
    for (RowRange range : sorted) {
      int last = merged.size() - 1;
      if (last < 0 || merged.get(last).end() < range.start()) {
        merged.add(range);
      } else if (merged.get(last).end() < range.end()) {
        merged.set(last, new RowRange(merged.get(last).start(), range.end()));
      }
    }
    return List.copyOf(merged);
  }
}
