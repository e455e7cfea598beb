package org.lance.spark.convert.read;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.execution.vectorized.ColumnVectorUtils;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.lance.spark.convert.ReadableColumns;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.table.Snapshot;

/**
 * Maps the columns that Spark requests to the paths that Lance must read, and presents the
 * resulting Arrow batches to Spark.
 *
 * @param sources one for each field of {@code schema}
 * @param constants the columns whose one value is known, and so is not read
 */
public record Projection(
    StructType schema,
    List<ColumnDerivation> sources,
    List<ColumnPath> paths,
    Map<String, Literal> constants)
    implements Serializable {

  /** Creates a projection of stored columns, whose structs may be pruned, and metadata columns. */
  public static Projection of(StructType requested, Snapshot table) {
    List<ColumnDerivation> sources = new ArrayList<>();
    Set<ColumnPath> paths = new LinkedHashSet<>();
    for (StructField column : requested.fields()) {
      ColumnPath path = ColumnPath.of(column.name());
      Optional<Field> stored = Columns.find(table.schema(), path);
      ColumnDerivation source =
          stored
              .map(
                  field ->
                      Columns.isBlob(field)
                          ? ColumnDerivation.Kind.BLOB
                          : ColumnDerivation.Kind.VALUES)
              .map(kind -> new ColumnDerivation(kind, column.name()))
              .orElseGet(() -> MetadataColumns.sourceOf(column.name(), table));
      sources.add(source);
      if (source.needsBlobDescriptors()) {
        paths.add(ColumnPath.of(Columns.ROW_ID));
      } else if (stored.isEmpty()) {
        paths.add(ColumnPath.of(source.lanceColumn()));
      } else {
        List<ColumnPath> parts =
            table.hasLegacyFormat()
                ? List.of(path)
                : pathsToRead(path, column.dataType(), stored.get());
        parts.forEach(
            part ->
                ReadableColumns.require(
                    Columns.find(table.schema(), part).orElseThrow(),
                    part.toString(),
                    part.isNested()));
        paths.addAll(parts);
      }
    }
    return new Projection(requested, List.copyOf(sources), List.copyOf(paths), Map.of());
  }

  public Projection withConstants(Map<String, Literal> known) {
    return new Projection(
        schema,
        sources,
        paths.stream().filter(path -> !known.containsKey(path.root())).toList(),
        known);
  }

  /** The names of the columns that are read, wholly or in part. */
  public List<String> storedColumns() {
    return sources.stream().map(ColumnDerivation::lanceColumn).distinct().toList();
  }

  /**
   * Wraps an Arrow batch for Spark. The result is valid as long as the Arrow batch is, and must be
   * closed, as it may have open blobs.
   */
  public ColumnarBatch view(Snapshot table, VectorSchemaRoot batch) {
    ColumnVector[] columns = new ColumnVector[sources.size()];
    for (int i = 0; i < columns.length; i++) {
      StructField field = schema.fields()[i];
      Literal constant = constants.get(field.name());
      columns[i] =
          constant == null
              ? sources.get(i).toVector(table, batch, field.dataType())
              : repeat(constant, batch.getRowCount());
    }
    return new ColumnarBatch(columns, batch.getRowCount());
  }

  private static ColumnVector repeat(Literal value, int rows) {
    ConstantColumnVector column = new ConstantColumnVector(rows, value.dataType());
    ColumnVectorUtils.populate(column, new GenericInternalRow(new Object[] {value.value()}), 0);
    return column;
  }

  /**
   * Returns the paths to read for a column whose structs may be pruned. Lance can prune the fields
   * of a struct, but not of a struct inside a list or a map.
   */
  private static List<ColumnPath> pathsToRead(ColumnPath path, DataType requested, Field stored) {
    if (!(requested instanceof StructType struct)
        || struct.isEmpty()
        || !Arrays.stream(struct.fieldNames()).allMatch(LanceNames::isQuotable)) {
      return List.of(path);
    }
    List<ColumnPath> parts = new ArrayList<>();
    List<ColumnPath> all = new ArrayList<>();
    for (Field child : stored.getChildren()) {
      all.add(path.child(child.getName()));
      if (struct.getFieldIndex(child.getName()).isDefined()) {
        parts.addAll(
            pathsToRead(
                path.child(child.getName()), struct.apply(child.getName()).dataType(), child));
      }
    }
    return parts.equals(all) ? List.of(path) : parts;
  }
}
