package org.lance.spark.core.store.page;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.commons.compress.compressors.lz4.BlockLZ4CompressorInputStream;

/**
 * The sizes of the entries in a page's dictionary of strings or binaries. One long entry can stand
 * for any number of rows.
 */
record PageDictionary(long entries, long bytes, long longestEntry) {
  /** Reads a range of a file. */
  interface Bytes {
    ByteBuffer read(long position, int length);
  }

  /** The width of an offset in bits, and the position of the first entry. */
  private static final int HEADER = 2 * Integer.BYTES;

  /** Only the sizes are known, so one entry may have all the bytes. */
  static PageDictionary unread(long entries, long bytes) {
    return new PageDictionary(entries, bytes, bytes);
  }

  /** Reads the offsets with which the buffer begins, if the entries are large enough to matter. */
  static PageDictionary read(
      Bytes file, long position, long storedBytes, long entries, boolean compressed) {
    if (!compressed && storedBytes < PageSize.HIDDEN_ROW_BYTES) {
      return unread(entries, storedBytes);
    }
    int offsetBytes = Math.toIntExact(HEADER + Integer.BYTES * (entries + 1));
    // LZ4 adds a byte to every 255 that it cannot compress.
    ByteBuffer start =
        file.read(position, (int) Math.min(storedBytes, offsetBytes + offsetBytes / 128 + 4096));
    long bytes = compressed ? Integer.toUnsignedLong(start.getInt()) : storedBytes;
    ByteBuffer offsets = compressed ? decompress(start, offsetBytes) : start;
    if (offsets.remaining() < offsetBytes
        || offsets.getInt() != Integer.SIZE
        || offsets.getInt() != offsetBytes) {
      return unread(entries, bytes);
    }
    long longest = 0;
    int previous = offsets.getInt();
    for (long entry = 0; entry < entries; entry++) {
      int next = offsets.getInt();
      longest = Math.max(longest, next - previous);
      previous = next;
    }
    return new PageDictionary(entries, bytes, longest);
  }

  long averageEntry() {
    return 1 + bytes / Math.max(1, entries);
  }

  /** Returns the first bytes of an LZ4 block, or none if it has another compression. */
  private static ByteBuffer decompress(ByteBuffer block, int length) {
    try (InputStream decoded =
        new BlockLZ4CompressorInputStream(
            new ByteArrayInputStream(
                block.array(), block.arrayOffset() + block.position(), block.remaining()))) {
      return ByteBuffer.wrap(decoded.readNBytes(length)).order(ByteOrder.LITTLE_ENDIAN);
    } catch (IOException e) {
      return ByteBuffer.allocate(0);
    }
  }
}
