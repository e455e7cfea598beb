package org.lance.spark.core.store.column;

import java.io.Serializable;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.write.RowVersions;
import org.roaringbitmap.RoaringBitmap;

/** What tasks have written for some columns: a file for each fragment that got values. */
public final class ColumnFiles implements Serializable {
  private static final long serialVersionUID = 1;

  /**
   * The file for one fragment.
   *
   * @param written a stand-in fragment of just that file, whose fields are numbered from 0
   * @param updatedAt null unless row ids are stable
   */
  record ColumnFile(FragmentMetadata written, @Nullable RowVersions updatedAt)
      implements Serializable {}

  final Map<Integer, ColumnFile> files = new TreeMap<>();

  /** The offsets of the rows that were given values, whether or not there are such rows. */
  final Map<Integer, RoaringBitmap> assigned = new TreeMap<>();

  /** Those of them that the version which the tasks read does not have. */
  final Map<Integer, RoaringBitmap> absent = new TreeMap<>();

  public void addAll(ColumnFiles other) {
    files.putAll(other.files);
    assigned.putAll(other.assigned);
    absent.putAll(other.absent);
  }

  public WrittenFragments written() {
    return new WrittenFragments(
        files.values().stream().map(ColumnFile::written).toList(), Set.of());
  }
}
