package org.lance.spark.core.store;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.lance.spark.core.predicate.ColumnPath;

/** Rows that were fetched by id, in the order of the ids. */
public final class FetchedRows implements AutoCloseable {
  private final TableLocation table;
  private final ArrowReader reader;

  /** Lance hands the whole result over on the heap, so the caller must bound its size. */
  public FetchedRows(Snapshot snapshot, long[] rowIds, List<ColumnPath> columns) {
    List<String> names = columns.stream().map(Columns::inProjection).toList();
    this.table = snapshot.id().location();
    this.reader =
        snapshot.call(
            "fetch rows of",
            dataset ->
                StoreException.attempt(
                    "fetch rows of",
                    table,
                    () -> dataset.takeRows(Arrays.stream(rowIds).boxed().toList(), names)));
    try {
      // Lance drops an id that it cannot find, which would pair every later row with the wrong id.
      if (!StoreException.attempt("fetch rows of", table, reader::loadNextBatch)
          || batch().getRowCount() != rowIds.length) {
        throw new StoreException(
            "The Lance table at "
                + table
                + " lacks rows that its vector index names. Build the index again.");
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  public VectorSchemaRoot batch() {
    return StoreException.attempt("fetch rows of", table, reader::getVectorSchemaRoot);
  }

  @Override
  public void close() {
    try {
      reader.close();
    } catch (IOException e) {
      throw StoreException.of("fetch rows of", table, e);
    }
  }
}
