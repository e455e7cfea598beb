package org.lance.spark.core.store.page;

import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.lance.fragment.DataFile;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.Message;
import org.lance.spark.core.store.table.StoreFile;
import org.lance.spark.core.store.table.TableLocation;

/** Describes a data file's pages from the metadata at its end. */
public final class FileFooter {
  private static final int PAGES = 2;

  /** The pages of one column, and its {@linkplain PageSeams seams}. */
  public record Pages(List<PageSize> sizes, List<Long> seams) {
    public static Pages of(PageSize only) {
      return new Pages(List.of(only), List.of());
    }
  }

  private FileFooter() {}

  /** Returns the numbers of the columns in which a file stores some of the table's fields. */
  public static List<Integer> columnsOf(DataFile file, IntPredicate isField) {
    int[] fields = file.getFields();
    int[] indices = file.getColumnIndices();
    return IntStream.range(0, indices.length)
        .filter(i -> indices[i] >= 0 && isField.test(fields[i]))
        .mapToObj(i -> indices[i])
        .toList();
  }

  /**
   * Returns the pages of each of the columns, or empty if the file is missing or has no footer,
   * which the scan will report.
   */
  public static Optional<List<Pages>> pages(
      TableLocation table, String name, long rows, List<Integer> columns) {
    return read(table, name, columns, (pages, file) -> pagesOf(pages, file, rows));
  }

  /** Like {@link #pages}, but makes any value of the metadata of each column's pages. */
  static <T> Optional<List<T>> read(
      TableLocation table,
      String name,
      List<Integer> columns,
      BiFunction<List<Message>, StoreFile, T> ofPages) {
    return StoreFile.find(table, "data/" + name)
        .flatMap(
            found -> {
              try (found) {
                return Failures.attempt(
                    "read the file " + name + " of", table, () -> read(found, columns, ofPages));
              }
            });
  }

  private static <T> Optional<List<T>> read(
      StoreFile file, List<Integer> columns, BiFunction<List<Message>, StoreFile, T> ofPages) {
    // The last bytes usually hold all that is needed.
    file.keepTail(Math.min(8 << 20, (64 << 10) + file.size() / 1024));
    return Footer.of(file)
        .map(
            footer -> {
              file.keepTail(file.size() - footer.metadata());
              return columns.stream()
                  .map(column -> ofPages.apply(footer.column(file, column).messages(PAGES), file))
                  .toList();
            });
  }

  private static Pages pagesOf(List<Message> metadata, StoreFile file, long rows) {
    List<PageSize> pages = metadata.stream().map(page -> PageSize.of(page, file::read)).toList();
    // In format 2.0 the pages of a list's elements count elements, and do not say of which rows.
    return pages.stream().mapToLong(PageSize::rows).sum() == rows
        ? new Pages(pages, PageSeams.of(metadata))
        : Pages.of(PageSize.uneven(rows, pages.stream().mapToLong(PageSize::bytes).sum()));
  }
}
