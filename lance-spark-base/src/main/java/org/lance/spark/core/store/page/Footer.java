package org.lance.spark.core.store.page;

import java.nio.ByteBuffer;
import java.util.Optional;
import org.lance.spark.core.store.table.Message;
import org.lance.spark.core.store.table.StoreFile;

/**
 * The fixed end of a Lance file, whether of data or of an index.
 *
 * @param metadata the position at which the columns' metadata starts
 * @param columnTable the position of the table that locates each column's metadata
 * @param bufferTable the position of the table that locates each global buffer
 * @param isEarly whether the file has the format of early Lance releases, with no such positions
 */
public record Footer(long metadata, long columnTable, long bufferTable, boolean isEarly) {
  /** Three positions, two counts, a major and a minor version, "LANC". */
  private static final int BYTES = 40;

  private static final int VERSION = 32;
  private static final int MAGIC = 0x434E414C;
  private static final int ENTRY_BYTES = 2 * Long.BYTES;

  /** Returns nothing if the file does not end as a Lance file does. */
  public static Optional<Footer> of(StoreFile file) {
    if (file.size() < BYTES) {
      return Optional.empty();
    }
    ByteBuffer end = file.read(file.size() - BYTES, BYTES);
    boolean isEarly = end.getShort(VERSION) == 0 && end.getShort(VERSION + Short.BYTES) < 3;
    return end.getInt(BYTES - Integer.BYTES) == MAGIC
        ? Optional.of(new Footer(end.getLong(), end.getLong(), end.getLong(), isEarly))
        : Optional.empty();
  }

  Message column(StoreFile file, int number) {
    return entry(file, columnTable, number);
  }

  public Message buffer(StoreFile file, int number) {
    return entry(file, bufferTable, number);
  }

  private static Message entry(StoreFile file, long table, int number) {
    ByteBuffer place = file.read(table + (long) number * ENTRY_BYTES, ENTRY_BYTES);
    return Message.parse(file.read(place.getLong(), Math.toIntExact(place.getLong())));
  }
}
