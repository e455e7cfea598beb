package org.lance.spark.core.store.index;

import java.util.List;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.spark.core.store.commit.ScratchTable;

/** A sample of vectors in a table of its own, since Lance trains only on a table. */
final class ScratchVectors implements AutoCloseable {
  static final String COLUMN = "v";

  final ScratchTable table;
  private final int dimension;
  private int size;

  ScratchVectors(int dimension) {
    Field element =
        Field.nullable("item", new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE));
    FieldType list = FieldType.notNullable(new ArrowType.FixedSizeList(dimension));
    this.table = new ScratchTable(new Schema(List.of(new Field(COLUMN, list, List.of(element)))));
    this.dimension = dimension;
  }

  int size() {
    return size;
  }

  void add(List<float[]> vectors) {
    if (!vectors.isEmpty()) {
      table.append(batch -> fill(batch, vectors));
      size += vectors.size();
    }
  }

  @Override
  public void close() {
    table.close();
  }

  private void fill(VectorSchemaRoot batch, List<float[]> vectors) {
    FixedSizeListVector lists = (FixedSizeListVector) batch.getVector(0);
    lists.setInitialCapacity(vectors.size());
    lists.allocateNew();
    Float4Vector elements = (Float4Vector) lists.getDataVector();
    for (int row = 0; row < vectors.size(); row++) {
      float[] vector = vectors.get(row);
      lists.setNotNull(row);
      for (int d = 0; d < dimension; d++) {
        elements.set(row * dimension + d, vector[d]);
      }
    }
    batch.setRowCount(vectors.size());
  }
}
