package org.lance.spark.core.store;

import java.io.Serializable;
import java.util.List;
import org.lance.FragmentMetadata;

/** Fragments whose files are written, but which no version of the table holds yet. */
public final class WrittenFragments implements Serializable {
  public static final WrittenFragments NONE = new WrittenFragments(List.of());
  private static final long serialVersionUID = 1;

  final List<FragmentMetadata> fragments;

  WrittenFragments(List<FragmentMetadata> fragments) {
    this.fragments = List.copyOf(fragments);
  }

  public static WrittenFragments concat(List<WrittenFragments> parts) {
    return new WrittenFragments(parts.stream().flatMap(part -> part.fragments.stream()).toList());
  }
}
