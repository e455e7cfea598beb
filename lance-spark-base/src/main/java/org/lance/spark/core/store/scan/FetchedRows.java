package org.lance.spark.core.store.scan;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.LanceRuntime;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;

/** Rows that were fetched by id, in the order of the ids. */
public final class FetchedRows implements AutoCloseable {
  private final TableLocation table;
  private final ArrowReader reader;
  private @Nullable DecodedBatch decoded;

  /**
   * Fetches the rows. Lance returns them all at once on the heap, so the caller must bound their
   * size; see {@link FetchPlan}.
   */
  public FetchedRows(Snapshot snapshot, long[] rowIds, List<ColumnPath> columns) {
    List<String> names = columns.stream().map(LanceNames::inProjection).toList();
    this.table = snapshot.location();
    this.reader =
        snapshot.call(
            "fetch rows of",
            dataset ->
                Failures.attempt(
                    "fetch rows of",
                    table,
                    () -> dataset.takeRows(Arrays.stream(rowIds).boxed().toList(), names)));
    try {
      // Lance drops an id that it cannot find, which would pair every later row with the wrong id.
      if (!Failures.attempt("fetch rows of", table, reader::loadNextBatch)
          || Failures.attempt("fetch rows of", table, reader::getVectorSchemaRoot).getRowCount()
              != rowIds.length) {
        throw new StoreException.Damaged(
            "The Lance table at "
                + table
                + " lacks rows that its vector index refers to. Build the index again.",
            null);
      }
      decoded = Failures.attempt("fetch rows of", table, () -> new DecodedBatch(reader));
      for (ColumnPath column : columns) {
        if (Columns.find(snapshot.schema(), column).filter(Columns::isJson).isPresent()) {
          decoded.replace(jsonText(snapshot, column, rowIds));
        }
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  public VectorSchemaRoot batch() {
    return requireNonNull(decoded).batch();
  }

  /**
   * Reads a JSON column as text, in the order of the ids. A fetch returns JSON in Lance's binary
   * encoding; only a scan returns the text, and a scan has its own row order.
   */
  private static FieldVector jsonText(Snapshot snapshot, ColumnPath column, long[] rowIds) {
    Map<Long, byte[]> texts = new HashMap<>();
    ScanSpec spec =
        new ScanSpec(
            List.of(column, ColumnPath.of(Columns.ROW_ID)),
            RowFilter.ofIds(Arrays.stream(rowIds)),
            rowIds.length);
    try (NativeScan scan = new NativeScan(snapshot, spec.options(snapshot.schema()).build())) {
      while (scan.next()) {
        VectorSchemaRoot batch = scan.batch();
        for (int row = 0; row < batch.getRowCount(); row++) {
          texts.put(
              Longs.at(batch.getVector(Columns.ROW_ID), row),
              ((VarCharVector) batch.getVector(column.root())).get(row));
        }
      }
    }
    VarCharVector vector = new VarCharVector(column.root(), LanceRuntime.allocator());
    for (int row = 0; row < rowIds.length; row++) {
      byte[] text = texts.get(rowIds[row]);
      if (text != null) {
        vector.setSafe(row, text);
      }
    }
    vector.setValueCount(rowIds.length);
    return vector;
  }

  @Override
  public void close() {
    if (decoded != null) {
      decoded.close();
    }
    try {
      reader.close();
    } catch (IOException e) {
      throw Failures.classify("fetch rows of", table, e);
    }
  }
}
