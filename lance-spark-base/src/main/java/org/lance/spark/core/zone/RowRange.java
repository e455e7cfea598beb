package org.lance.spark.core.zone;

import java.io.Serializable;

/** The physical rows of a fragment from {@code start} up to, but without, {@code end}. */
public record RowRange(long start, long end) implements Serializable {
  public long length() {
    return end - start;
  }
}
