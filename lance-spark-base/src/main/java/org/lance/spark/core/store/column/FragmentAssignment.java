package org.lance.spark.core.store.column;

import java.util.List;
import org.lance.FragmentMetadata;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.write.RowVersions;
import org.lance.spark.core.store.write.SingleFileWriter;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowAddress;
import org.roaringbitmap.RoaringBitmap;

/** Keeps track of which rows of one fragment get new values. They must come in order. */
public final class FragmentAssignment {
  private final Snapshot table;
  private final FragmentInfo fragment;
  private final RoaringBitmap live;
  private final RoaringBitmap assigned = new RoaringBitmap();
  private long last = -1;

  /** Starts on a fragment. One that the table does not have counts as one with no rows. */
  public FragmentAssignment(Snapshot table, int id) {
    this.table = table;
    this.fragment = LostRows.fragmentIn(table, id);
    this.live = LostRows.liveOffsets(table, fragment);
  }

  public FragmentInfo fragment() {
    return fragment;
  }

  /** Notes that a row gets values, and returns whether there is such a row. */
  public boolean assign(long address) {
    int offset = RowAddress.offsetOf(address);
    if (Integer.toUnsignedLong(offset) == last) {
      throw new IllegalArgumentException(
          "There are two values for the row with _rowaddr "
              + address
              + ", so nothing was changed. Let the view have each row once.");
    }
    last = Integer.toUnsignedLong(offset);
    assigned.add(offset);
    return live.contains(offset);
  }

  /** Returns the first live row from an offset on, or else the number of physical rows. */
  public long nextLive(long offset) {
    long next = live.nextValue((int) offset);
    return next < 0 ? fragment.physicalRows() : next;
  }

  /** Ends a fragment in which no live row got values. */
  public ColumnFiles finish() {
    ColumnFiles result = new ColumnFiles();
    assigned.runOptimize();
    result.assigned.put(fragment.id(), assigned);
    result.absent.put(fragment.id(), RoaringBitmap.andNot(assigned, live));
    return result;
  }

  /** Ends the fragment, and the file that has been given a value for each of its physical rows. */
  public ColumnFiles finish(SingleFileWriter file) {
    FragmentMetadata written = file.finish();
    // Lance would commit a file of another length, and then fail to read the fragment.
    if (written.getPhysicalRows() != fragment.physicalRows()) {
      throw new IllegalStateException(
          written.getPhysicalRows() + " rows were written for " + fragment);
    }
    ColumnFiles result = finish();
    result.files.put(
        fragment.id(),
        new ColumnFiles.ColumnFile(written, table.hasStableRowIds() ? updatedAt() : null));
    return result;
  }

  private RowVersions updatedAt() {
    RowVersions versions = new RowVersions();
    SliceReader.forEachBatch(
        table,
        ScanSpec.ofIds(RowFilter.NONE, Columns.ROW_ADDRESS, Columns.UPDATED_AT),
        List.of(FragmentSlices.whole(fragment)),
        batch -> {
          long[] addresses = Longs.of(batch.getVector(Columns.ROW_ADDRESS));
          long[] old = Longs.of(batch.getVector(Columns.UPDATED_AT));
          for (int row = 0; row < addresses.length; row++) {
            int offset = RowAddress.offsetOf(addresses[row]);
            versions.setFrom(offset, assigned.contains(offset) ? RowVersions.PENDING : old[row]);
          }
        });
    return versions;
  }
}
