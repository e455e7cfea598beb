package org.lance.spark.core.predicate;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One column of an order of rows. */
public record SortKey(String column, boolean ascending, boolean nullsFirst)
    implements Serializable {
  /** Ascending, with NULLs first as in SQL. */
  public static SortKey ascending(String column) {
    return new SortKey(column, true, true);
  }

  /** Returns what follows the column's name in SQL, which is nothing for {@link #ascending}. */
  public String direction() {
    String nulls = nullsFirst ? " NULLS FIRST" : " NULLS LAST";
    return (ascending ? "" : " DESC") + (nullsFirst == ascending ? "" : nulls);
  }

  /** Orders values, among which null stands for NULL. */
  public Comparator<@Nullable Value> comparator() {
    Comparator<Value> values = ascending ? Comparator.naturalOrder() : Comparator.reverseOrder();
    return nullsFirst ? Comparator.nullsFirst(values) : Comparator.nullsLast(values);
  }

  /** Returns the value that comes first in a domain, which must be bounded and not empty. */
  public @Nullable Value firstIn(Domain values) {
    List<Range> ranges = values.ranges();
    if (ranges.isEmpty() || (nullsFirst && values.hasNull())) {
      return null;
    }
    return requireNonNull(
        (ascending ? ranges.get(0).low() : ranges.get(ranges.size() - 1).high()).value());
  }

  public @Nullable Value lastIn(Domain values) {
    return new SortKey(column, !ascending, !nullsFirst).firstIn(values);
  }

  /** Returns all that comes before a value. */
  public Domain before(@Nullable Value end) {
    if (end == null) {
      return nullsFirst ? Domain.NOTHING : Domain.NOT_NULL;
    }
    return (ascending
            ? Domain.between(Cut.BOTTOM, Cut.below(end))
            : Domain.between(Cut.above(end), Cut.TOP))
        .withNull(nullsFirst);
  }

  @Override
  public String toString() {
    return column + direction();
  }
}
