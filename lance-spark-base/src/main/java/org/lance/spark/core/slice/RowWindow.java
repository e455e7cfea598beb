package org.lance.spark.core.slice;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowRanges;

/** A table's live rows from number {@code start} up to, but without, number {@code end}. */
public record RowWindow(long start, long end) implements Serializable {
  public static final RowWindow ALL = new RowWindow(0, Long.MAX_VALUE);

  /** Finds a live row of a fragment that has deleted ones. */
  public interface LiveOffsets {
    long offsetOf(FragmentInfo fragment, long liveRow);
  }

  /** The slices whose live rows are exactly the window's. At most two fragments are looked into. */
  public SlicePlan plan(List<FragmentInfo> fragments, LiveOffsets live) {
    List<FragmentSlices> kept = new ArrayList<>();
    long before = 0;
    for (FragmentInfo fragment : fragments) {
      long first = Math.max(0, start - before);
      long last = Math.min(fragment.liveRows(), end - before);
      if (first < last) {
        kept.add(
            new FragmentSlices(
                fragment,
                RowRanges.of(boundary(fragment, first, live), boundary(fragment, last, live))));
      }
      before += fragment.liveRows();
    }
    return SlicePlan.everything(fragments, "the limit is not reached").keeping(kept);
  }

  private static long boundary(FragmentInfo fragment, long liveRow, LiveOffsets live) {
    if (liveRow == fragment.liveRows()) {
      return fragment.physicalRows();
    }
    return liveRow == 0 || fragment.deletedRows() == 0 ? liveRow : live.offsetOf(fragment, liveRow);
  }
}
