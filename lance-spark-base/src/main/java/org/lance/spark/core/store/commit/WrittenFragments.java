package org.lance.spark.core.store.commit;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import java.io.Serializable;
import java.util.List;
import java.util.Set;
import org.lance.FragmentMetadata;
import org.lance.fragment.DataFile;
import org.lance.spark.core.partition.PartitionKey;
import org.lance.spark.core.store.table.TableLocation;

/** Fragments whose files are written, but which no version of the table holds yet. */
public final class WrittenFragments implements Serializable {
  public static final WrittenFragments NONE = new WrittenFragments(List.of(), Set.of());
  private static final long serialVersionUID = 1;

  private final List<FragmentMetadata> fragments;
  private final Set<PartitionKey> keys;

  public WrittenFragments(List<FragmentMetadata> fragments, Set<PartitionKey> keys) {
    this.fragments = List.copyOf(fragments);
    this.keys = Set.copyOf(keys);
  }

  public static WrittenFragments concat(List<WrittenFragments> parts) {
    return new WrittenFragments(
        parts.stream().flatMap(part -> part.fragments.stream()).toList(),
        parts.stream().flatMap(part -> part.keys.stream()).collect(toSet()));
  }

  /** Returns the names of a fragment's data files, which change whenever its values do. */
  public static List<String> pathsOf(FragmentMetadata fragment) {
    return fragment.getFiles().stream().map(DataFile::getPath).toList();
  }

  public List<FragmentMetadata> metadata() {
    return fragments;
  }

  public long rows() {
    return fragments.stream().mapToLong(FragmentMetadata::getPhysicalRows).sum();
  }

  /** The size of the data files. It leaves out the blobs that format 2.2 keeps in other files. */
  public long bytes() {
    return fragments.stream()
        .flatMap(fragment -> fragment.getFiles().stream())
        .mapToLong(file -> requireNonNullElse(file.getFileSizeBytes(), 0L))
        .sum();
  }

  /** Checks that this JVM finds the fragments' files whole, which Lance's commit does not. */
  public void requireFilesIn(TableLocation table) {
    FileChecks.requireDataFiles(table, fragments);
  }

  /** The partition keys of the rows. In an unpartitioned table, every row has the empty key. */
  public Set<PartitionKey> keys() {
    return keys;
  }
}
