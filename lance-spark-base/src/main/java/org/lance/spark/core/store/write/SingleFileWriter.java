package org.lance.spark.core.store.write;

import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.FragmentMetadata;
import org.lance.spark.core.partition.PartitionKey;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.NullStructGuard;
import org.lance.spark.core.store.table.Failures;

/**
 * Writes batches as exactly one data file, as a column of an existing fragment needs.
 *
 * <p>Such a file cannot end where {@link LongRunGuard} asks. If that happens, the parts are joined
 * afterwards in Lance's full-zip layout, which has no mini-blocks to overflow but is larger.
 */
public final class SingleFileWriter implements AutoCloseable {
  private final WriteSpec spec;
  private final Schema schema;
  private final FragmentSeries parts;
  private long widestRowBytes = 1;

  /** Starts a file. The spec must not limit its size. */
  public SingleFileWriter(WriteSpec spec, Schema schema) {
    this.spec = spec;
    this.schema = schema;
    this.parts = new FragmentSeries(spec, schema, null);
  }

  /** Whether a column can be joined from parts, so that no values are refused. */
  public static boolean takesAnyValues(Field column) {
    return !Columns.isBlob(column)
        && !NullStructGuard.isAtRisk(column)
        && !(Columns.containsList(column) && Columns.contains(column, ArrowType.ArrowTypeID.Bool));
  }

  /** Writes a batch, and takes ownership of its buffers; see {@link FragmentWriter#write}. */
  public void write(VectorSchemaRoot batch) {
    long bytes = batch.getFieldVectors().stream().mapToLong(FieldVector::getBufferSize).sum();
    widestRowBytes = Math.max(widestRowBytes, bytes / batch.getRowCount());
    parts.write(batch);
  }

  /** Returns the file, as the one file of a fragment whose fields are numbered from 0. */
  public FragmentMetadata finish() {
    WrittenFragments written = parts.finish(new PartitionKey(List.of()));
    if (written.metadata().size() == 1) {
      return written.metadata().get(0);
    }
    try {
      return join(written.metadata());
    } finally {
      TableFolder.discard(spec.location(), written);
    }
  }

  @Override
  public void close() {
    parts.close();
  }

  private FragmentMetadata join(List<FragmentMetadata> files) {
    Schema zipped = new Schema(schema.getFields().stream().map(SingleFileWriter::zipped).toList());
    List<ColumnPath> columns =
        schema.getFields().stream().map(field -> ColumnPath.of(field.getName())).toList();
    try (FragmentWriter joined = new FragmentWriter(spec, zipped, null)) {
      for (FragmentMetadata part : files) {
        UncommittedFile file = new UncommittedFile(spec.location(), schema, part);
        Failures.attempt(
            "write to",
            spec.location(),
            () -> {
              file.scan(
                  columns, file.sections(), RowWidth.batchRows(widestRowBytes), joined::write);
              return file;
            });
      }
      return joined.finish().get(0);
    }
  }

  private static Field zipped(Field column) {
    if (!takesAnyValues(column)) {
      throw new IllegalArgumentException(
          "An array among the columns is NULL or empty in tens of thousands of rows in a run, and"
              + " Lance cannot store that in one file with "
              + column.getName()
              + ". Nothing was changed. Write them with MERGE, or with an UPDATE that moves rows.");
    }
    return Columns.containsList(column)
        ? Columns.annotated(column, Map.of(Columns.STRUCTURAL_ENCODING, "fullzip"))
        : column;
  }
}
