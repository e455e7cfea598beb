package org.lance.spark.core.store.vector;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.knn.score.VectorSink;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.HalfFloats;
import org.lance.spark.core.store.schema.Longs;

/** Passes the vectors of an Arrow batch to sinks, as float arrays. */
final class VectorBatch {
  private final FieldVector ids;
  private final FieldVector lists;
  private final FieldVector elements;
  private final boolean hasNullElements;
  private final int elementBytes;
  private final ByteBuffer values;
  private final FloatBuffer floats;
  private float[] vector = {};

  VectorBatch(VectorSchemaRoot batch, String column) {
    this.ids = batch.getVector(Columns.ROW_ID);
    this.lists = batch.getVector(column);
    this.elements = lists.getChildrenFromFields().get(0);
    this.hasNullElements = elements.getNullCount() > 0;
    this.elementBytes = bytesOf(elements.getField());
    int bytes = Math.multiplyExact(elements.getValueCount(), elementBytes);
    this.values =
        (bytes == 0 ? ByteBuffer.allocate(0) : elements.getDataBuffer().nioBuffer(0, bytes))
            .order(ByteOrder.LITTLE_ENDIAN);
    this.floats = values.asFloatBuffer();
  }

  static int bytesOf(Field element) {
    return switch (((ArrowType.FloatingPoint) element.getType()).getPrecision()) {
      case HALF -> Short.BYTES;
      case SINGLE -> Float.BYTES;
      case DOUBLE -> Double.BYTES;
    };
  }

  int rows() {
    return ids.getValueCount();
  }

  long bytes() {
    return values.capacity();
  }

  long rowId(int row) {
    return Longs.at(ids, row);
  }

  void sendAll(VectorSink sink) {
    sendAll(rowId -> true, sink);
  }

  void sendAll(LongPredicate isWanted, VectorSink sink) {
    for (int row = 0; row < rows(); row++) {
      if (isWanted.test(rowId(row))) {
        send(row, sink);
      }
    }
  }

  private void send(int row, VectorSink sink) {
    float[] complete = vector(row);
    if (complete != null) {
      sink.accept(rowId(row), complete);
    } else if (!lists.isNull(row)) {
      sink.skip(startOf(row + 1) - startOf(row));
    }
  }

  /** Returns null if the vector or an element is NULL. The array is used again for the next row. */
  float @Nullable [] vector(int row) {
    int start = startOf(row);
    int length = startOf(row + 1) - start;
    if (lists.isNull(row)
        || (hasNullElements && IntStream.range(start, start + length).anyMatch(elements::isNull))) {
      return null;
    }
    if (vector.length != length) {
      vector = new float[length];
    }
    if (elementBytes == Double.BYTES) {
      for (int d = 0; d < length; d++) {
        vector[d] = (float) values.getDouble((start + d) * Double.BYTES);
      }
    } else if (elementBytes == Short.BYTES) {
      for (int d = 0; d < length; d++) {
        vector[d] = HalfFloats.toFloat(values.getShort((start + d) * Short.BYTES));
      }
    } else {
      floats.get(start, vector);
    }
    return vector;
  }

  private int startOf(int row) {
    if (lists instanceof FixedSizeListVector fixed) {
      return row * fixed.getListSize();
    }
    return lists instanceof LargeListVector
        ? Math.toIntExact(lists.getOffsetBuffer().getLong((long) row * Long.BYTES))
        : lists.getOffsetBuffer().getInt((long) row * Integer.BYTES);
  }
}
