package org.lance.spark.core.predicate;

import java.io.Serializable;
import java.util.List;

/** A top-level column, or a field inside structs, spelt exactly as the table stores it. */
public record ColumnPath(List<String> names) implements Serializable {
  public ColumnPath {
    names = List.copyOf(names);
  }

  public static ColumnPath of(String... names) {
    return new ColumnPath(List.of(names));
  }

  public String root() {
    return names.get(0);
  }

  @Override
  public String toString() {
    return String.join(".", names);
  }
}
