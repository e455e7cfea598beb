package org.lance.spark.core.store.page;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.lance.FragmentMetadata;
import org.lance.fragment.DataFile;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableId;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * Tells from the metadata of a table's files, without reading a vector, that none has a NULL
 * element.
 */
public final class NullElements {
  private record Key(TableId table, String file, List<Integer> columns)
      implements MetadataCache.Key<Boolean> {
    @Override
    public long bytesOf(Boolean absent) {
      return 0;
    }
  }

  private NullElements() {}

  /**
   * Returns false if some vector of the fragments has a NULL element, or if a file does not tell.
   */
  public static boolean areAbsent(
      Snapshot table, Collection<FragmentInfo> fragments, String column) {
    Map<Integer, ColumnPath> paths = table.fieldPaths();
    Map<Integer, FragmentMetadata> stored = table.fragmentMetadata();
    IntPredicate isVector =
        field -> paths.containsKey(field) && paths.get(field).root().equals(column);
    return !paths.isEmpty()
        && table.hasReliableRowCounts()
        && fragments.stream()
            .flatMap(fragment -> requireNonNull(stored.get(fragment.id())).getFiles().stream())
            .toList()
            .parallelStream()
            .allMatch(file -> areAbsent(table, file, FileFooter.columnsOf(file, isVector)));
  }

  private static boolean areAbsent(Snapshot table, DataFile file, List<Integer> columns) {
    return columns.isEmpty()
        || table.cached(
            new Key(table.id().table(), file.getPath(), columns),
            () ->
                FileFooter.read(
                        Manifest.homeOf(table, file.getBaseId()),
                        file.getPath(),
                        columns,
                        (pages, bytes) -> pages.stream().allMatch(PageSize::hasWholeVectors))
                    .filter(whole -> !whole.contains(false))
                    .isPresent());
  }
}
