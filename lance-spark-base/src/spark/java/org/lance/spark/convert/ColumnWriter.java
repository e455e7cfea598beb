package org.lance.spark.convert;

import java.math.RoundingMode;
import java.util.List;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.DurationVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.LargeVarBinaryVector;
import org.apache.arrow.vector.LargeVarCharVector;
import org.apache.arrow.vector.SmallIntVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.TinyIntVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.types.Decimal;
import org.lance.spark.core.store.Columns;
import org.lance.spark.core.store.HalfFloats;

/** Writes one column's values into an Arrow vector, in the order of their slots. */
abstract class ColumnWriter {
  /** Writes a value that is not null, and returns about how many bytes it took. */
  abstract long writeValue(SpecializedGetters from, int ordinal, int slot);

  /** A slot that is left alone is null. */
  long writeNull(int slot) {
    return 1;
  }

  final long write(SpecializedGetters from, int ordinal, int slot) {
    return from.isNullAt(ordinal) ? writeNull(slot) : writeValue(from, ordinal, slot);
  }

  private interface Setter {
    void set(SpecializedGetters from, int ordinal, int slot);
  }

  private interface BytesSetter {
    void set(int slot, byte[] bytes);
  }

  static ColumnWriter of(FieldVector vector, String column, boolean storesNullStructs) {
    if (Columns.isBlob(vector.getField())) {
      return vector instanceof StructVector blobs
          ? new NestedWriters.Blobs(blobs, leaf(blobs.getChild("data"), column))
          : leaf(vector, column);
    }
    if (vector.getField().getMetadata().containsKey(Columns.EXTENSION)
        || vector.getField().getDictionary() != null) {
      throw unwritable(vector, column);
    }
    List<ColumnWriter> children =
        vector.getChildrenFromFields().stream()
            .map(child -> of(child, column, storesNullStructs))
            .toList();
    if (vector instanceof MapVector map) {
      return new NestedWriters.Maps(map, ((NestedWriters.Structs) children.get(0)).fields());
    }
    if (vector instanceof ListVector list) {
      return new NestedWriters.Lists(list, children.get(0));
    }
    if (vector instanceof FixedSizeListVector list
        && list.getDataVector() instanceof BaseFixedWidthVector) {
      return new NestedWriters.Vectors(list, children.get(0), column);
    }
    if (vector instanceof StructVector struct) {
      return new NestedWriters.Structs(struct, children, column, storesNullStructs);
    }
    return leaf(vector, column);
  }

  private static ColumnWriter leaf(FieldVector vector, String column) {
    if (HalfFloats.isHalf(vector.getField())) {
      return halves((BaseFixedWidthVector) vector);
    }
    return switch (vector.getMinorType()) {
      case BIT ->
          fixed(
              1, (from, i, slot) -> ((BitVector) vector).setSafe(slot, from.getBoolean(i) ? 1 : 0));
      case TINYINT ->
          fixed(1, (from, i, slot) -> ((TinyIntVector) vector).setSafe(slot, from.getByte(i)));
      case SMALLINT ->
          fixed(2, (from, i, slot) -> ((SmallIntVector) vector).setSafe(slot, from.getShort(i)));
      case INT -> fixed(4, (from, i, slot) -> ((IntVector) vector).setSafe(slot, from.getInt(i)));
      case BIGINT ->
          fixed(8, (from, i, slot) -> ((BigIntVector) vector).setSafe(slot, from.getLong(i)));
      case FLOAT4 ->
          fixed(4, (from, i, slot) -> ((Float4Vector) vector).setSafe(slot, from.getFloat(i)));
      case FLOAT8 ->
          fixed(8, (from, i, slot) -> ((Float8Vector) vector).setSafe(slot, from.getDouble(i)));
      case DATEDAY ->
          fixed(4, (from, i, slot) -> ((DateDayVector) vector).setSafe(slot, from.getInt(i)));
      case TIMESTAMPMICRO, TIMESTAMPMICROTZ ->
          fixed(8, (from, i, slot) -> ((TimeStampVector) vector).setSafe(slot, from.getLong(i)));
      case DURATION -> durations((DurationVector) vector, column);
      case DECIMAL -> decimals((DecimalVector) vector);
      case VARCHAR -> bytes(true, ((VarCharVector) vector)::setSafe);
      case LARGEVARCHAR -> bytes(true, ((LargeVarCharVector) vector)::setSafe);
      case VARBINARY -> bytes(false, ((VarBinaryVector) vector)::setSafe);
      case LARGEVARBINARY -> bytes(false, ((LargeVarBinaryVector) vector)::setSafe);
      default -> throw unwritable(vector, column);
    };
  }

  private static ColumnWriter durations(DurationVector vector, String column) {
    if (((ArrowType.Duration) vector.getField().getType()).getUnit() != TimeUnit.MICROSECOND) {
      throw unwritable(vector, column);
    }
    return fixed(8, (from, i, slot) -> vector.setSafe(slot, from.getLong(i)));
  }

  private static ColumnWriter decimals(DecimalVector vector) {
    return fixed(
        16,
        (from, i, slot) -> {
          Decimal value = from.getDecimal(i, vector.getPrecision(), vector.getScale());
          if (vector.getPrecision() <= Decimal.MAX_LONG_DIGITS()
              && value.scale() == vector.getScale()) {
            vector.setSafe(slot, value.toUnscaledLong());
          } else {
            vector.setSafe(
                slot, value.toJavaBigDecimal().setScale(vector.getScale(), RoundingMode.HALF_UP));
          }
        });
  }

  /** By its buffer, since the vector's class is missing from the oldest Arrow. */
  private static ColumnWriter halves(BaseFixedWidthVector vector) {
    return fixed(
        2,
        (from, i, slot) -> {
          vector.setIndexDefined(slot);
          vector.getDataBuffer().setShort(2L * slot, HalfFloats.fromFloat(from.getFloat(i)));
        });
  }

  private static ColumnWriter fixed(int width, Setter setter) {
    return new ColumnWriter() {
      @Override
      long writeValue(SpecializedGetters from, int ordinal, int slot) {
        setter.set(from, ordinal, slot);
        return width;
      }

      @Override
      long writeNull(int slot) {
        return width;
      }
    };
  }

  private static ColumnWriter bytes(boolean text, BytesSetter setter) {
    return new ColumnWriter() {
      @Override
      long writeValue(SpecializedGetters from, int ordinal, int slot) {
        byte[] bytes = text ? from.getUTF8String(ordinal).getBytes() : from.getBinary(ordinal);
        // Spark's strings may hold any bytes; Lance would store these, and then fail to read them.
        if (text && !Utf8.isWellFormed(bytes)) {
          throw new IllegalArgumentException(
              "A STRING value is not valid UTF-8, which Lance requires. Store such values as"
                  + " BINARY.");
        }
        setter.set(slot, bytes);
        return Integer.BYTES + (long) bytes.length;
      }
    };
  }

  private static IllegalArgumentException unwritable(FieldVector vector, String column) {
    return new IllegalArgumentException(
        "This connector cannot write the column "
            + column
            + ", which is stored as "
            + vector.getField().getType()
            + ". Copy the table with CREATE TABLE ... AS SELECT, and write to the copy.");
  }
}
