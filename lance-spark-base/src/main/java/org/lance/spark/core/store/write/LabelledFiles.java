package org.lance.spark.core.store.write;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.FragmentMetadata;
import org.lance.file.LanceFileWriter;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.StoreFile;
import org.lance.spark.core.store.zone.FileLabels;
import org.lance.spark.core.zone.FragmentLabel;

/** Writes fragments whose files have a label in their names. Lance's own call chooses the names. */
public record LabelledFiles(WriteSpec spec, FileLayout layout, FragmentLabel label) {
  /** Refuses the columns that only Lance's own call can write. */
  public static void requireSupported(List<Field> columns, String fileFormat) {
    if (fileFormat.equals(TableDefinition.FORMAT_WITH_MAPS) && Columns.hasBlob(columns)) {
      throw new IllegalArgumentException(
          "A table with buckets or sort columns cannot have a blob column in file format "
              + fileFormat
              + ". Use file_format_version 2.1, or a plain BINARY column.");
    }
  }

  List<FragmentMetadata> write(ArrowReader batches) throws Exception {
    List<FragmentMetadata> fragments = new ArrayList<>();
    VectorSchemaRoot batch = batches.getVectorSchemaRoot();
    int next = 0;
    for (boolean more = batches.loadNextBatch(); more; ) {
      String name =
          FileLabels.nameFor(label, column -> requireNonNull(layout.places().get(column)));
      long rows = 0;
      long bytes = 0;
      try (LanceFileWriter file = spec.location().createFile("data/" + name, layout.format())) {
        while (more && rows < spec.limits().rowsPerFile() && bytes < spec.limits().bytesPerFile()) {
          int count =
              (int) Math.min(batch.getRowCount() - next, spec.limits().rowsPerFile() - rows);
          bytes += write(batch, next, count, file);
          rows += count;
          next += count;
          if (next == batch.getRowCount()) {
            more = batches.loadNextBatch();
            next = 0;
          }
        }
      }
      fragments.add(
          new FragmentMetadata(
              0, List.of(layout.describe(name, sizeOf(name), null)), rows, null, null));
    }
    return fragments;
  }

  /** Returns the bytes that the rows take in memory. */
  private static long write(VectorSchemaRoot batch, int first, int count, LanceFileWriter file)
      throws IOException {
    try (VectorSchemaRoot part = count < batch.getRowCount() ? batch.slice(first, count) : null) {
      VectorSchemaRoot rows =
          part == null
              ? batch
              : new VectorSchemaRoot(batch.getSchema(), part.getFieldVectors(), count);
      file.write(rows);
      return rows.getFieldVectors().stream().mapToLong(FieldVector::getBufferSize).sum();
    }
  }

  private long sizeOf(String name) {
    try (StoreFile file = StoreFile.find(spec.location(), "data/" + name).orElseThrow()) {
      return file.size();
    }
  }
}
