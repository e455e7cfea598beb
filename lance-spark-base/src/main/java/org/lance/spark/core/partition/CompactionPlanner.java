package org.lance.spark.core.partition;

import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * Chooses the fragments that are worth rewriting, and groups those that are to be merged.
 *
 * @param maxDeletedShare the fraction of deleted rows above which a fragment is rewritten even if
 *     it is large, or has no other fragment to merge with
 */
public record CompactionPlanner(long targetRows, double maxDeletedShare) {
  /**
   * Returns groups of fragments to merge. A group has at most {@code targetRows} rows, unless it is
   * a single fragment.
   *
   * @param mergeKey returns equal values for fragments that may be merged
   */
  public List<List<FragmentInfo>> groups(
      List<FragmentInfo> fragments, Function<FragmentInfo, Object> mergeKey) {
    List<List<FragmentInfo>> groups = new ArrayList<>();
    fragments.stream()
        .filter(fragment -> fragment.liveRows() < targetRows || hasManyDeletions(fragment))
        .collect(groupingBy(mergeKey, LinkedHashMap::new, Collectors.toList()))
        .values()
        .forEach(mergeable -> pack(mergeable, groups));
    groups.removeIf(group -> !isWorthRewriting(group));
    return groups;
  }

  /** Cuts groups down to so many fragments in all. */
  public List<List<FragmentInfo>> firstOf(List<List<FragmentInfo>> groups, long maxFragments) {
    List<List<FragmentInfo>> first = new ArrayList<>();
    long left = maxFragments;
    for (List<FragmentInfo> group : groups) {
      List<FragmentInfo> part = group.stream().limit(left).toList();
      if (isWorthRewriting(part)) {
        first.add(part);
        left -= part.size();
      }
    }
    return first;
  }

  private boolean isWorthRewriting(List<FragmentInfo> group) {
    return group.size() > 1 || group.stream().anyMatch(this::hasManyDeletions);
  }

  private void pack(List<FragmentInfo> mergeable, List<List<FragmentInfo>> groups) {
    long rowsLeft = -1;
    for (FragmentInfo fragment : mergeable) {
      if (fragment.liveRows() > rowsLeft) {
        groups.add(new ArrayList<>());
        rowsLeft = targetRows;
      }
      groups.get(groups.size() - 1).add(fragment);
      rowsLeft -= fragment.liveRows();
    }
  }

  private boolean hasManyDeletions(FragmentInfo fragment) {
    return fragment.deletedRows() > maxDeletedShare * fragment.physicalRows();
  }
}
