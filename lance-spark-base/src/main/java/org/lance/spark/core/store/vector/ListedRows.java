package org.lance.spark.core.store.vector;

import java.io.Serializable;
import java.util.List;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.ivf.ListFile;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.SliceReader;

/**
 * Scans the vectors of some slices, and tells which of a segment's lists each is in. The list comes
 * from the row ids in the index. One scan costs less than fetching a twentieth of the rows by id.
 */
public final class ListedRows implements AutoCloseable {

  /** Slices of the fragments that one segment, given by its position in the index, covers. */
  public record Piece(int clustering, int segment, List<FragmentSlices> slices)
      implements Serializable {}

  private final StoredVectorTable table;
  private final RowToListMap listOfRow;
  private final SliceReader reader;
  private @Nullable VectorBatch batch;
  private int nextRow;
  private int list;
  private long rowId;
  private float[] vector = {};

  /** Opens the rows that pass both tests and are in one of the parts. */
  ListedRows(
      StoredVectorTable table,
      ListFile file,
      List<ListFile.Part> parts,
      RowFilter filter,
      LongPredicate isWanted,
      List<FragmentSlices> slices) {
    this.table = table;
    RowToListMap map =
        new RowToListMap(
            Math.toIntExact(slices.stream().mapToLong(each -> each.rows().rowCount()).sum()));
    // Without the filter, a scan of many slices may also return the rows between them.
    table.forEachId(filter, isWanted, slices, map::add);
    file.readIds(parts, (inList, id) -> map.assign(id, inList));
    this.listOfRow = map;
    this.reader = new SliceReader(table.snapshot(), table.vectors(filter), slices);
  }

  /** Moves to the next row that is in a list, and has a vector. */
  public boolean next() {
    while (true) {
      VectorBatch current = batch;
      while (current != null && nextRow < current.rows()) {
        rowId = current.rowId(nextRow);
        list = listOfRow.get(rowId);
        float[] found = list < 0 ? null : current.vector(nextRow);
        nextRow++;
        if (found != null) {
          vector = found;
          return true;
        }
      }
      batch = null;
      if (!reader.next()) {
        return false;
      }
      batch = table.vectorsIn(reader.batch(), table.plan().column());
      nextRow = 0;
    }
  }

  public int list() {
    return list;
  }

  public long rowId() {
    return rowId;
  }

  /** The array is used again for the next row. */
  public float[] vector() {
    return vector;
  }

  @Override
  public void close() {
    reader.close();
  }
}
