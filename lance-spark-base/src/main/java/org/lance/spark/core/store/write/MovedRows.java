package org.lance.spark.core.store.write;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.lance.FragmentMetadata;
import org.lance.fragment.RowIdMeta;
import org.lance.spark.core.store.commit.WrittenFragments;

/** The stable ids of rows that are being written again, in the order in which they are written. */
public final class MovedRows {
  private final LongStream.Builder ids = LongStream.builder();
  private final LongStream.Builder versions = LongStream.builder();
  private int count;

  /** Adds a row. {@code updatedAt} is {@link RowVersions#PENDING} if its values change. */
  public void add(long id, long updatedAt) {
    ids.add(id);
    versions.add(updatedAt);
    count++;
  }

  public int count() {
    return count;
  }

  /**
   * Returns the fragments of these rows, with their ids. From those, Lance works out when each row
   * was created. It takes all of them for updated, which {@link RowVersions#correct} can undo.
   */
  public WrittenFragments identify(WrittenFragments written) {
    long[] allIds = ids.build().toArray();
    long[] allVersions = versions.build().toArray();
    List<FragmentMetadata> identified = new ArrayList<>();
    int start = 0;
    for (FragmentMetadata fragment : written.metadata()) {
      int rows = Math.toIntExact(fragment.getPhysicalRows());
      RowVersions updatedAt = new RowVersions();
      for (int row = 0; row < rows; row++) {
        updatedAt.setFrom(row, allVersions[start + row]);
      }
      identified.add(
          new FragmentMetadata(
              fragment.getId(),
              fragment.getFiles(),
              fragment.getPhysicalRows(),
              null,
              RowIdMeta.fromRowIds(Arrays.copyOfRange(allIds, start, start + rows)),
              null,
              allVersions[start] == RowVersions.PENDING
                  ? null
                  : updatedAt.encode(rows, RowVersions.PENDING)));
      start += rows;
    }
    return new WrittenFragments(identified, written.keys());
  }
}
