package org.lance.spark.core.store.scan;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.LanceRuntime;
import org.lance.spark.core.store.table.Snapshot;

/**
 * Reassembles structs after nested column pruning. Lance returns each selected field as a separate
 * column, in which a NULL can mean either a NULL field or a NULL struct.
 */
final class PrunedStructs implements AutoCloseable {
  private final Snapshot snapshot;
  private final List<ColumnPath> fields;
  private final Set<ColumnPath> structs = new LinkedHashSet<>();
  private final List<FieldVector> assembled = new ArrayList<>();

  PrunedStructs(Snapshot snapshot, List<ColumnPath> fields) {
    this.snapshot = snapshot;
    this.fields = fields;
    for (ColumnPath field : fields) {
      for (int depth = 1; depth < field.names().size(); depth++) {
        structs.add(new ColumnPath(field.names().subList(0, depth)));
      }
    }
  }

  /**
   * Returns the batch with its structs rebuilt, moving the fields' buffers out of {@code flat}. The
   * result is valid until the next call.
   */
  VectorSchemaRoot assemble(VectorSchemaRoot flat) {
    if (fields.isEmpty()) {
      return flat;
    }
    close();
    structs.stream()
        .filter(struct -> !struct.isNested())
        .forEach(root -> assembled.add(typeOf(root, flat).createVector(LanceRuntime.allocator())));
    for (ColumnPath field : fields) {
      flat.getVector(LanceNames.inProjection(field))
          .makeTransferPair(find(assembled, field))
          .transfer();
    }
    int rows = flat.getRowCount();
    assembled.forEach(root -> root.setValueCount(rows));
    fetchValidity(flat.getVector(Columns.ROW_ID), markNonNull(rows));
    List<FieldVector> columns =
        Stream.concat(assembled.stream(), flat.getFieldVectors().stream()).toList();
    return new VectorSchemaRoot(
        columns.stream().map(FieldVector::getField).toList(), columns, rows);
  }

  @Override
  public void close() {
    assembled.forEach(FieldVector::close);
    assembled.clear();
  }

  private Field typeOf(ColumnPath path, VectorSchemaRoot flat) {
    int depth = path.names().size();
    String name = path.names().get(depth - 1);
    if (!structs.contains(path)) {
      Field read = flat.getVector(LanceNames.inProjection(path)).getField();
      return new Field(name, read.getFieldType(), read.getChildren());
    }
    return new Field(
        name,
        FieldType.nullable(ArrowType.Struct.INSTANCE),
        fields.stream()
            .filter(field -> field.isInside(path))
            .map(field -> field.names().get(depth))
            .distinct()
            .map(child -> typeOf(path.child(child), flat))
            .toList());
  }

  /**
   * Marks a struct as non-null in each row where one of its selected fields is non-null. Returns
   * the ambiguous rows, in which all the selected fields of some struct are NULL.
   */
  private int[] markNonNull(int rows) {
    BitSet ambiguous = new BitSet();
    for (ColumnPath path : structs) {
      StructVector struct = (StructVector) find(assembled, path);
      BitSet allNull = new BitSet();
      allNull.set(0, rows);
      for (ColumnPath field : fields) {
        if (field.isInside(path)) {
          ValueVector values = find(assembled, field);
          for (int row = allNull.nextSetBit(0); row >= 0; row = allNull.nextSetBit(row + 1)) {
            if (!values.isNull(row)) {
              struct.setIndexDefined(row);
              allNull.clear(row);
            }
          }
        }
      }
      ambiguous.or(allNull);
    }
    return ambiguous.stream().toArray();
  }

  /**
   * Finds which structs are non-null in the ambiguous rows. A fetch by row id, unlike a scan,
   * returns the enclosing structs, and still reads only the selected fields.
   */
  private void fetchValidity(FieldVector ids, int[] rows) {
    if (rows.length == 0) {
      return;
    }
    long[] rowIds = Arrays.stream(rows).mapToLong(row -> Longs.at(ids, row)).toArray();
    try (FetchedRows fetched = new FetchedRows(snapshot, rowIds, fields)) {
      for (ColumnPath path : structs) {
        ValueVector stored = find(fetched.batch().getFieldVectors(), path);
        StructVector struct = (StructVector) find(assembled, path);
        for (int i = 0; i < rows.length; i++) {
          if (!stored.isNull(i)) {
            struct.setIndexDefined(rows[i]);
          }
        }
      }
    }
  }

  static ValueVector find(List<FieldVector> columns, ColumnPath path) {
    ValueVector vector =
        columns.stream()
            .filter(column -> column.getName().equals(path.root()))
            .findFirst()
            .orElseThrow();
    for (String name : path.names().subList(1, path.names().size())) {
      vector = ((StructVector) vector).getChild(name);
    }
    return vector;
  }
}
