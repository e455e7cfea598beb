package org.lance.spark.core.store.page;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.lance.fragment.DataFile;
import org.lance.spark.core.store.table.Message;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.zone.RowRange;

/**
 * Finds the page boundaries of a column that no batch may cross.
 *
 * <p>From format 2.1 on, lance-core 7.0.0 decodes each page of a list column rightly, but fails or
 * aborts the JVM when it joins the rows of certain pages into one batch. A <em>seam</em> is a
 * boundary between such pages. Any rows between two seams can be decoded together. There are three
 * cases:
 *
 * <ul>
 *   <li>The later page holds lists of lists, and has no NULL or empty value at any level.
 *   <li>A struct above a list is NULL somewhere in only one of the pages.
 *   <li>An element is NULL somewhere in only one of the pages, and the other has fixed-width values
 *       in the full-zip layout, which Lance uses for sparse lists and for wide values.
 * </ul>
 */
public final class PageSeams {
  // The field numbers in Lance's encodings_v2_1.proto.
  private static final int MINI_BLOCK_DEFINITION = 2;
  private static final int MINI_BLOCK_LAYERS = 6;
  private static final int CONSTANT_LAYERS = 5;
  private static final int FULL_ZIP_DEFINITION = 2;
  private static final int FULL_ZIP_LAYERS = 8;

  // The kinds of layer that are not lists.
  private static final long ALL_VALID_ITEM = 1;
  private static final long NULLABLE_ITEM = 3;

  /**
   * The nesting of a page's values.
   *
   * @param layers from the leaf outwards
   * @param hasDefinitions whether the page stores which values are NULL or empty
   */
  private record Nesting(List<Long> layers, boolean hasDefinitions, boolean isFixedFullZip) {
    boolean isList(int layer) {
      return layers.get(layer) != ALL_VALID_ITEM && layers.get(layer) != NULLABLE_ITEM;
    }

    boolean hasNullItems(int layer) {
      return hasDefinitions && layers.get(layer) == NULLABLE_ITEM;
    }
  }

  private PageSeams() {}

  /** Cuts a new data file at the seams of all its columns. */
  public static List<RowRange> sections(TableLocation table, DataFile file, long rows) {
    NavigableSet<Long> seams = new TreeSet<>();
    FileFooter.read(
            table,
            file.getPath(),
            FileFooter.columnsOf(file, field -> true),
            (pages, bytes) -> of(pages))
        .ifPresent(columns -> columns.forEach(seams::addAll));
    return sections(seams, rows);
  }

  /** Cuts so many rows at some seams. */
  public static List<RowRange> sections(NavigableSet<Long> seams, long rows) {
    return Stream.concat(Stream.of(0L), seams.stream())
        .map(start -> new RowRange(start, Objects.requireNonNullElse(seams.higher(start), rows)))
        .toList();
  }

  /** Returns the row offsets of the seams among the pages of one column. */
  static List<Long> of(List<Message> pages) {
    List<Nesting> nestings = pages.stream().map(PageSeams::nestingOf).toList();
    boolean anyFixedFullZip = nestings.stream().anyMatch(Nesting::isFixedFullZip);
    List<Long> seams = new ArrayList<>();
    long offset = 0;
    for (int page = 1; page < pages.size(); page++) {
      offset += pages.get(page - 1).number(PageSize.ROWS);
      if (isSeam(nestings.get(page - 1), nestings.get(page), anyFixedFullZip)) {
        seams.add(offset);
      }
    }
    return seams;
  }

  /** A fetch skips pages, so a full-zip page counts however far away it is. */
  private static boolean isSeam(Nesting before, Nesting page, boolean anyFixedFullZip) {
    int layers = Math.min(before.layers().size(), page.layers().size());
    int[] lists = IntStream.range(0, layers).filter(page::isList).toArray();
    if (lists.length == 0) {
      return false;
    }
    return (lists.length > 1 && !page.hasDefinitions())
        || IntStream.range(anyFixedFullZip ? 0 : lists[0], layers)
            .anyMatch(layer -> before.hasNullItems(layer) != page.hasNullItems(layer));
  }

  private static Nesting nestingOf(Message page) {
    Message layout = PageSize.layoutOf(page).orElse(Message.EMPTY);
    if (layout.has(PageSize.MINI_BLOCK)) {
      Message blocks = layout.message(PageSize.MINI_BLOCK);
      return new Nesting(
          blocks.numbers(MINI_BLOCK_LAYERS), blocks.has(MINI_BLOCK_DEFINITION), false);
    }
    if (layout.has(PageSize.CONSTANT)) {
      // The last of two or three buffers holds the definition levels.
      List<Long> buffers = page.numbers(PageSize.BUFFER_SIZES);
      return new Nesting(
          layout.message(PageSize.CONSTANT).numbers(CONSTANT_LAYERS),
          buffers.size() > 1 && buffers.get(buffers.size() - 1) > 0,
          false);
    }
    Message zipped = layout.message(PageSize.FULL_ZIP);
    return new Nesting(
        zipped.numbers(FULL_ZIP_LAYERS),
        zipped.number(FULL_ZIP_DEFINITION) > 0,
        zipped.has(PageSize.FULL_ZIP_VALUE_BITS));
  }
}
