package org.lance.spark.core.store.page;

import java.util.List;
import java.util.Optional;
import org.lance.spark.core.store.table.Message;

/**
 * How many bytes the rows of one page of a column take once they are decoded. A file does not
 * record that, so it is inferred from the page's encoding.
 *
 * @param bytes of all the rows together
 * @param leastRowBytes what to allow for each row, if a run of wide rows could hide among the rest
 * @param mostRowBytes what the widest row may take
 */
public record PageSize(long rows, long bytes, long leastRowBytes, long mostRowBytes) {
  /** Lance ends a page with the batch that takes it past 8 MiB. A batch of ours has 16 MiB. */
  private static final long USUAL_MAX_BYTES = 32L << 20;

  /** Other programs write batches of any size, and so pages in which such rows may hide. */
  static final long HIDDEN_ROW_BYTES = 256L << 10;

  /** Lance compresses the values of a page one by one if any is longer than this. */
  private static final long MAX_FSST_VALUE_BYTES = 32L << 10;

  private static final long TEXT_COMPRESSION = 4;

  // The field numbers in Lance's file2.proto, encodings_v2_0.proto and encodings_v2_1.proto.
  private static final int BUFFER_POSITIONS = 1;
  static final int BUFFER_SIZES = 2;
  static final int ROWS = 3;
  private static final int ENCODING = 4;
  private static final int V20_BINARY = 6;
  private static final int V20_DICTIONARY = 7;
  private static final int V20_DICTIONARY_ENTRIES = 3;
  static final int MINI_BLOCK = 1;
  private static final int MINI_BLOCK_REPETITION = 1;
  private static final int MINI_BLOCK_VALUES = 3;
  private static final int MINI_BLOCK_DICTIONARY = 4;
  private static final int MINI_BLOCK_ENTRIES = 5;
  private static final int MINI_BLOCK_ITEMS = 9;
  static final int CONSTANT = 2;
  private static final int CONSTANT_LEVELS = 9;
  static final int FULL_ZIP = 3;
  private static final int FULL_ZIP_REPETITION = 1;
  static final int FULL_ZIP_VALUE_BITS = 3;
  private static final int FULL_ZIP_ITEMS = 5;
  private static final int FULL_ZIP_VALUES = 7;
  private static final int VARIABLE = 2;
  private static final int FSST = 6;
  private static final int GENERAL = 10;
  private static final int GENERAL_VALUES = 3;
  private static final int VECTORS = 11;
  private static final int VECTORS_HAVE_VALIDITY = 3;

  /** Sizes a page from its metadata, and from the start of its dictionary if it has one. */
  static PageSize of(Message page, PageDictionary.Bytes file) {
    long rows = page.number(ROWS);
    List<Long> buffers = page.numbers(BUFFER_SIZES);
    Message layout = layoutOf(page).orElse(null);
    if (layout == null) {
      return ofFormat20(rows, buffers, encodingOf(page).message(2));
    }
    if (layout.has(MINI_BLOCK)) {
      return ofMiniBlocks(page, layout.message(MINI_BLOCK), file);
    }
    if (layout.has(CONSTANT)) {
      return ofConstant(rows, buffers, layout.message(CONSTANT));
    }
    return layout.has(FULL_ZIP)
        ? ofFullZip(rows, sum(buffers), layout.message(FULL_ZIP))
        : unknown(rows, sum(buffers));
  }

  /**
   * Whether a page of vectors is known to have no NULL element, in format 2.1 or later. A constant
   * page of them has only NULL vectors.
   */
  static boolean hasWholeVectors(Message page) {
    Message layout = layoutOf(page).orElse(Message.EMPTY);
    Message values =
        layout.has(MINI_BLOCK)
            ? layout.message(MINI_BLOCK).message(MINI_BLOCK_VALUES)
            : layout.message(FULL_ZIP).message(FULL_ZIP_VALUES);
    return layout.has(CONSTANT)
        || (values.has(VECTORS) && values.message(VECTORS).number(VECTORS_HAVE_VALIDITY) == 0);
  }

  /** A page's layout, which only formats from 2.1 on have. */
  static Optional<Message> layoutOf(Message page) {
    Message any = encodingOf(page);
    return any.text(1).endsWith("PageLayout") ? Optional.of(any.message(2)) : Optional.empty();
  }

  /** The encoding is a protobuf Any, inside two wrappers. */
  private static Message encodingOf(Message page) {
    return page.message(ENCODING).message(2).message(1);
  }

  /** Rows of which nothing is known but the bytes that they take on disk. */
  public static PageSize unknown(long rows, long storedBytes) {
    long bytes = Math.max(USUAL_MAX_BYTES, TEXT_COMPRESSION * storedBytes);
    return new PageSize(rows, bytes, HIDDEN_ROW_BYTES, bytes);
  }

  /** Rows among which the bytes may be shared in any way, as they are among lists. */
  public static PageSize uneven(long rows, long bytes) {
    long hidden = bytes <= USUAL_MAX_BYTES ? 0 : Math.min(HIDDEN_ROW_BYTES, bytes / 2048);
    return new PageSize(rows, bytes, hidden, bytes);
  }

  /** What to allow for each row, when only {@code wanted} are read. They may be the widest. */
  public long bytesPerRow(long wanted) {
    long share = bytes / Math.max(1, Math.min(rows, wanted));
    return Math.min(mostRowBytes, Math.max(leastRowBytes, share));
  }

  private static PageSize even(long rows, long bytes) {
    return new PageSize(rows, bytes, 0, bytes / Math.max(1, rows));
  }

  private static PageSize ofFormat20(long rows, List<Long> buffers, Message encoding) {
    if (encoding.has(V20_DICTIONARY)) {
      long entries = encoding.message(V20_DICTIONARY).number(V20_DICTIONARY_ENTRIES);
      return ofDictionary(
          rows, rows, PageDictionary.unread(entries, buffers.get(buffers.size() - 1)));
    }
    return encoding.has(V20_BINARY) ? uneven(rows, sum(buffers)) : even(rows, sum(buffers));
  }

  /** Mini-blocks hold short values, or the codes of a dictionary's entries of any length. */
  private static PageSize ofMiniBlocks(Message page, Message layout, PageDictionary.Bytes file) {
    long rows = page.number(ROWS);
    long items = layout.number(MINI_BLOCK_ITEMS);
    List<Long> buffers = page.numbers(BUFFER_SIZES);
    Message dictionary = layout.message(MINI_BLOCK_DICTIONARY);
    boolean compressed = dictionary.message(GENERAL).message(GENERAL_VALUES).has(VARIABLE);
    PageSize size;
    if (compressed || dictionary.has(VARIABLE)) {
      long position = page.numbers(BUFFER_POSITIONS).get(2);
      long entries = layout.number(MINI_BLOCK_ENTRIES);
      size =
          ofDictionary(
              rows,
              items,
              PageDictionary.read(file, position, buffers.get(2), entries, compressed));
    } else {
      Message values = layout.message(MINI_BLOCK_VALUES);
      long ratio = values.has(FSST) || values.has(GENERAL) ? TEXT_COMPRESSION : 1;
      size = even(rows, Math.max(items * Long.BYTES, ratio * sum(buffers)));
    }
    return layout.has(MINI_BLOCK_REPETITION) ? size.inLists() : size;
  }

  private static PageSize ofDictionary(long rows, long items, PageDictionary dictionary) {
    long longest = dictionary.longestEntry();
    return new PageSize(
        rows,
        Math.max(items * dictionary.averageEntry(), Math.min(items * longest, USUAL_MAX_BYTES)),
        longest < HIDDEN_ROW_BYTES ? 0 : HIDDEN_ROW_BYTES,
        longest);
  }

  /** The buffers are the value, unless it is short, and then both kinds of levels or neither. */
  private static PageSize ofConstant(long rows, List<Long> buffers, Message layout) {
    long value = buffers.size() % 2 == 1 ? buffers.get(0) : Long.BYTES;
    long levels = buffers.size() < 2 ? 0 : buffers.get(buffers.size() - 2) / Short.BYTES;
    return levels == 0
        ? even(rows, rows * value)
        : uneven(rows, value * Math.max(levels, layout.number(CONSTANT_LEVELS)));
  }

  private static PageSize ofFullZip(long rows, long stored, Message layout) {
    Message values = layout.message(FULL_ZIP_VALUES);
    PageSize size;
    if (layout.has(FULL_ZIP_VALUE_BITS)) {
      size = even(rows, layout.number(FULL_ZIP_ITEMS) * layout.number(FULL_ZIP_VALUE_BITS) / 8);
    } else if (values.has(FSST)) {
      size = new PageSize(rows, TEXT_COMPRESSION * stored, 0, MAX_FSST_VALUE_BYTES);
    } else {
      size = values.has(VARIABLE) ? uneven(rows, stored) : unknown(rows, stored);
    }
    return layout.number(FULL_ZIP_REPETITION) > 0 ? size.inLists() : size;
  }

  private PageSize inLists() {
    long hidden = Math.max(leastRowBytes, uneven(rows, bytes).leastRowBytes);
    return new PageSize(rows, bytes, hidden, bytes);
  }

  private static long sum(List<Long> sizes) {
    return sizes.stream().mapToLong(Long::longValue).sum();
  }
}
