package org.lance.spark.convert.read;

import java.time.Duration;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.lance.spark.convert.Utf8;
import org.lance.spark.core.store.schema.HalfFloats;
import org.lance.spark.core.store.schema.TimeUnits;

/** Wraps Arrow vectors as Spark's column vectors, without copying them. */
public final class ArrowColumns {

  private ArrowColumns() {}

  /** Wraps a vector. The structs in {@code type} may omit fields that the vector has. */
  static ColumnVector of(FieldVector vector, DataType type) {
    if (type instanceof UserDefinedType<?> custom) {
      return of(vector, custom.sqlType());
    }
    Field field = vector.getField();
    ArrowType stored = field.getType();
    return switch (stored.getTypeID()) {
      case Null -> new FixedWidthColumns.Nulls(type, vector);
      case Int ->
          ((ArrowType.Int) stored).getIsSigned()
                  || ((ArrowType.Int) stored).getBitWidth() == Long.SIZE
              ? new FixedWidthColumns.Native(type, vector)
              : new FixedWidthColumns.Unsigned(type, vector);
      case FloatingPoint ->
          HalfFloats.isHalf(field)
              ? new FixedWidthColumns.Halves(type, vector)
              : new FixedWidthColumns.Native(type, vector);
      case Date ->
          ((ArrowType.Date) stored).getUnit() == DateUnit.DAY
              ? new FixedWidthColumns.Native(type, vector)
              : new FixedWidthColumns.Rescaled(type, vector, 1, Duration.ofDays(1).toMillis());
      case Timestamp -> inMicros(type, vector, ((ArrowType.Timestamp) stored).getUnit());
      case Duration -> inMicros(type, vector, ((ArrowType.Duration) stored).getUnit());
      case Utf8, LargeUtf8, Binary, LargeBinary, FixedSizeBinary ->
          new VariableWidthColumns.Bytes(type, vector);
      case List, LargeList, FixedSizeList ->
          new VariableWidthColumns.Lists(
              type,
              vector,
              of(vector.getChildrenFromFields().get(0), ((ArrayType) type).elementType()));
      case Map -> new VariableWidthColumns.Lists(type, vector, entries(vector, (MapType) type));
      case Struct ->
          new VariableWidthColumns.Structs(
              type,
              vector,
              Arrays.stream(((StructType) type).fields())
                  .map(
                      inner -> of(((StructVector) vector).getChild(inner.name()), inner.dataType()))
                  .toList());
      default -> new FixedWidthColumns.Native(type, vector);
    };
  }

  private static ColumnVector entries(FieldVector map, MapType type) {
    FieldVector entries = map.getChildrenFromFields().get(0);
    List<FieldVector> keyAndValue = entries.getChildrenFromFields();
    return new VariableWidthColumns.Structs(
        type,
        entries,
        List.of(of(keyAndValue.get(0), type.keyType()), of(keyAndValue.get(1), type.valueType())));
  }

  private static ColumnVector inMicros(DataType type, FieldVector vector, TimeUnit unit) {
    return unit == TimeUnit.MICROSECOND
        ? new FixedWidthColumns.Native(type, vector)
        : new FixedWidthColumns.Rescaled(
            type, vector, TimeUnits.microsPerTick(unit), TimeUnits.ticksPerMicro(unit));
  }
}
