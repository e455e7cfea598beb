package org.lance.spark.convert.read;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** A view of rows that are picked from several columns of one type. */
public final class GatheredColumn extends ColumnVector {
  private final @Nullable ColumnVector[] columns;
  private final int[] sources;
  private final int[] rows;
  private final int count;
  private final Map<Integer, ColumnVector> children = new HashMap<>();

  /** Row {@code i}, of {@code count}, is row {@code rows[i]} of {@code columns[sources[i]]}. */
  public GatheredColumn(
      DataType type, @Nullable ColumnVector[] columns, int[] sources, int[] rows, int count) {
    super(type);
    this.columns = columns;
    this.sources = sources;
    this.rows = rows;
    this.count = count;
  }

  private ColumnVector columnOf(int row) {
    return requireNonNull(columns[sources[row]]);
  }

  /** Frees nothing, since the columns outlast this view. */
  @Override
  public void close() {}

  @Override
  public boolean hasNull() {
    return numNulls() > 0;
  }

  @Override
  public int numNulls() {
    return (int) IntStream.range(0, count).filter(this::isNullAt).count();
  }

  @Override
  public boolean getBoolean(int row) {
    return columnOf(row).getBoolean(rows[row]);
  }

  @Override
  public byte getByte(int row) {
    return columnOf(row).getByte(rows[row]);
  }

  @Override
  public short getShort(int row) {
    return columnOf(row).getShort(rows[row]);
  }

  @Override
  public int getInt(int row) {
    return columnOf(row).getInt(rows[row]);
  }

  @Override
  public long getLong(int row) {
    return columnOf(row).getLong(rows[row]);
  }

  @Override
  public float getFloat(int row) {
    return columnOf(row).getFloat(rows[row]);
  }

  @Override
  public double getDouble(int row) {
    return columnOf(row).getDouble(rows[row]);
  }

  @Override
  public UTF8String getUTF8String(int row) {
    return columnOf(row).getUTF8String(rows[row]);
  }

  @Override
  public byte[] getBinary(int row) {
    return columnOf(row).getBinary(rows[row]);
  }

  @Override
  public ColumnarArray getArray(int row) {
    return columnOf(row).getArray(rows[row]);
  }

  @Override
  public ColumnarMap getMap(int row) {
    return columnOf(row).getMap(rows[row]);
  }

  @Override
  public boolean isNullAt(int row) {
    return columnOf(row).isNullAt(rows[row]);
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    return columnOf(row).getDecimal(rows[row], precision, scale);
  }

  @Override
  public ColumnVector getChild(int ordinal) {
    return children.computeIfAbsent(
        ordinal,
        field ->
            new GatheredColumn(
                columnOf(0).getChild(field).dataType(),
                Arrays.stream(columns)
                    .map(column -> column == null ? null : column.getChild(field))
                    .toArray(ColumnVector[]::new),
                sources,
                rows,
                count));
  }
}
