package org.lance.spark.core.predicate;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A place between values: just below or just above one, or below or above all of them. Two cuts
 * bound a range, so open, closed and missing bounds need no cases of their own.
 */
public record Cut(@Nullable Value value, boolean above) implements Comparable<Cut>, Serializable {
  public static final Cut BOTTOM = new Cut(null, false);
  public static final Cut TOP = new Cut(null, true);

  public static Cut below(Value value) {
    return new Cut(value, false);
  }

  public static Cut above(Value value) {
    return new Cut(value, true);
  }

  @Override
  public int compareTo(Cut other) {
    if (value == null || other.value == null) {
      return Integer.compare(extreme(), other.extreme());
    }
    int byValue = value.compareTo(other.value);
    return byValue != 0 ? byValue : Boolean.compare(above, other.above);
  }

  private int extreme() {
    if (value != null) {
      return 0;
    }
    return above ? 1 : -1;
  }
}
