package org.lance.spark.convert;

import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.NullVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A view of an Arrow vector's memory, valid until that vector is refilled or closed. Spark's own
 * ArrowColumnVector takes neither fixed-size lists nor unsigned integers.
 */
abstract class ArrowColumn extends ColumnVector {
  private final int nullCount;
  private final long validity;

  ArrowColumn(DataType type, FieldVector vector) {
    super(type);
    this.nullCount = vector.getNullCount();
    this.validity =
        nullCount == 0 || vector instanceof NullVector
            ? 0
            : vector.getValidityBuffer().memoryAddress();
  }

  static boolean bitAt(long address, int row) {
    return (Platform.getByte(null, address + (row >>> 3)) >> (row & 7) & 1) != 0;
  }

  @Override
  public final boolean hasNull() {
    return nullCount > 0;
  }

  @Override
  public final int numNulls() {
    return nullCount;
  }

  @Override
  public final boolean isNullAt(int row) {
    return nullCount > 0 && (validity == 0 || !bitAt(validity, row));
  }

  /** The memory belongs to the reader that filled the vector. */
  @Override
  public final void close() {}

  @Override
  public boolean getBoolean(int row) {
    throw wrongType();
  }

  @Override
  public byte getByte(int row) {
    throw wrongType();
  }

  @Override
  public short getShort(int row) {
    throw wrongType();
  }

  @Override
  public int getInt(int row) {
    throw wrongType();
  }

  @Override
  public long getLong(int row) {
    throw wrongType();
  }

  @Override
  public float getFloat(int row) {
    throw wrongType();
  }

  @Override
  public double getDouble(int row) {
    throw wrongType();
  }

  @Override
  public @Nullable Decimal getDecimal(int row, int precision, int scale) {
    throw wrongType();
  }

  @Override
  public @Nullable UTF8String getUTF8String(int row) {
    throw wrongType();
  }

  @Override
  public byte @Nullable [] getBinary(int row) {
    throw wrongType();
  }

  @Override
  public @Nullable ColumnarArray getArray(int row) {
    throw wrongType();
  }

  @Override
  public @Nullable ColumnarMap getMap(int row) {
    throw wrongType();
  }

  @Override
  public ColumnVector getChild(int ordinal) {
    throw wrongType();
  }

  private UnsupportedOperationException wrongType() {
    return new UnsupportedOperationException("This column holds " + dataType().sql());
  }
}
