package org.lance.spark.core.predicate;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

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

  public boolean isNested() {
    return names.size() > 1;
  }

  public ColumnPath child(String name) {
    return new ColumnPath(Stream.concat(names.stream(), Stream.of(name)).toList());
  }

  public boolean isInside(ColumnPath struct) {
    return names.size() > struct.names.size()
        && names.subList(0, struct.names.size()).equals(struct.names);
  }

  @Override
  public String toString() {
    return String.join(".", names);
  }
}
