package org.lance.spark.core.predicate;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/**
 * A set of one column's values, which may include NULL. A filter on a column is a domain, and so
 * are a zone's statistics, so pruning is a test for overlap.
 *
 * @param ranges normalized to be sorted, non-empty and neither overlapping nor adjacent, so that
 *     equal sets are equal records
 */
public record Domain(List<Range> ranges, boolean hasNull) implements Serializable {
  public static final Domain NOTHING = new Domain(List.of(), false);
  public static final Domain ONLY_NULL = new Domain(List.of(), true);
  public static final Domain NOT_NULL = new Domain(List.of(Range.ALL), false);
  public static final Domain EVERYTHING = new Domain(List.of(Range.ALL), true);

  public Domain {
    ranges = merged(ranges);
  }

  public static Domain between(Cut low, Cut high) {
    return new Domain(List.of(new Range(low, high)), false);
  }

  public static Domain of(Collection<Value> values) {
    return new Domain(values.stream().map(value -> Range.closed(value, value)).toList(), false);
  }

  /**
   * Returns the strings that start with a prefix. They form a range from the prefix up to its
   * successor, as from "ab" up to "ac".
   */
  public static Domain startingWith(String prefix) {
    Cut low = Cut.below(new Value.StringValue(prefix));
    int[] codePoints = prefix.codePoints().toArray();
    for (int last = codePoints.length - 1; last >= 0; last--) {
      if (codePoints[last] != Character.MAX_CODE_POINT) {
        int next = codePoints[last] + 1;
        codePoints[last] = next == Character.MIN_SURROGATE ? Character.MAX_SURROGATE + 1 : next;
        return between(low, Cut.below(new Value.StringValue(new String(codePoints, 0, last + 1))));
      }
    }
    return between(low, Cut.TOP);
  }

  public static Domain union(Collection<Domain> domains) {
    return new Domain(
        domains.stream().flatMap(domain -> domain.ranges.stream()).toList(),
        domains.stream().anyMatch(Domain::hasNull));
  }

  public static Domain intersection(Collection<Domain> domains) {
    return union(domains.stream().map(Domain::complement).toList()).complement();
  }

  public Domain complement() {
    List<Range> gaps = new ArrayList<>();
    Cut from = Cut.BOTTOM;
    for (Range range : ranges) {
      gaps.add(new Range(from, range.low()));
      from = range.high();
    }
    gaps.add(new Range(from, Cut.TOP));
    return new Domain(gaps, !hasNull);
  }

  public Domain withNull(boolean included) {
    return new Domain(ranges, included);
  }

  /** Whether it has a least and a greatest value, or else no value but NULL. */
  public boolean isBounded() {
    return ranges.isEmpty()
        || (ranges.get(0).low().value() != null
            && ranges.get(ranges.size() - 1).high().value() != null);
  }

  /** Whether the domains share a value. Fast when {@code other} has few ranges, as a zone does. */
  public boolean overlaps(Domain other) {
    if (hasNull && other.hasNull) {
      return true;
    }
    for (Range range : other.ranges) {
      int first = firstEndingAfter(range.low());
      if (first < ranges.size() && ranges.get(first).low().compareTo(range.high()) < 0) {
        return true;
      }
    }
    return false;
  }

  private int firstEndingAfter(Cut cut) {
    int low = 0;
    int high = ranges.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (ranges.get(middle).high().compareTo(cut) > 0) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  private static List<Range> merged(List<Range> ranges) {
    if (ranges.size() == 1 && !ranges.get(0).isEmpty()) {
      return List.copyOf(ranges);
    }
    List<Range> sorted = new ArrayList<>(ranges);
    sorted.removeIf(Range::isEmpty);
    sorted.sort(Comparator.comparing(Range::low));
    List<Range> merged = new ArrayList<>();
    for (Range range : sorted) {
      int last = merged.size() - 1;
      if (last < 0 || merged.get(last).high().compareTo(range.low()) < 0) {
        merged.add(range);
      } else if (merged.get(last).high().compareTo(range.high()) < 0) {
        merged.set(last, new Range(merged.get(last).low(), range.high()));
      }
    }
    return List.copyOf(merged);
  }
}
