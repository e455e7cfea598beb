package org.lance.spark.convert;

import java.time.Duration;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.util.Utils;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.HalfFloats;

/** Converts a table's Arrow schema to a Spark schema, whichever tool wrote the table. */
public final class SparkSchemas {
  private static final Pattern BOUNDED = Pattern.compile("(VAR)?CHAR\\(\\d{1,9}\\)");

  private SparkSchemas() {}

  /** Returns the types of the values in rows, in which a CHAR or a VARCHAR is a STRING. */
  public static StructType of(Schema schema) {
    return struct(schema.getFields());
  }

  /**
   * Returns the types as they were declared. Given CHAR and VARCHAR, Spark's analyzer adds the
   * padding and the checks of length.
   */
  public static StructType declared(Schema schema) {
    return (StructType) declared(of(schema), schema.getFields());
  }

  private static DataType declared(DataType type, Field field) {
    Optional<DataType> custom = userDefined(type, field);
    if (custom.isPresent()) {
      return custom.get();
    }
    String bounded = field.getMetadata().get(ArrowSchemas.BOUNDED_STRING);
    return bounded != null
            && type.equals(DataTypes.StringType)
            && BOUNDED.matcher(bounded).matches()
        ? DataType.fromDDL(bounded)
        : declared(type, field.getChildren());
  }

  /** A type whose class this JVM lacks, or that is Python's alone, reads as its SQL type. */
  private static Optional<DataType> userDefined(DataType stored, Field field) {
    String name = field.getMetadata().get(ArrowSchemas.USER_DEFINED);
    if (name == null) {
      return Optional.empty();
    }
    try {
      UserDefinedType<?> custom =
          Class.forName(name, false, Utils.getContextOrSparkClassLoader())
              .asSubclass(UserDefinedType.class)
              .getConstructor()
              .newInstance();
      return custom.sqlType().sameType(stored) ? Optional.of(custom) : Optional.empty();
    } catch (ReflectiveOperationException | ClassCastException e) {
      return Optional.empty();
    }
  }

  /** Spark needs a default for rows with no value too, but every row here has one. */
  private static Metadata withDefault(Metadata metadata, Field field) {
    String sql = field.getMetadata().getOrDefault(ArrowSchemas.DEFAULT, "");
    return sql.isEmpty()
        ? metadata
        : new MetadataBuilder()
            .withMetadata(metadata)
            .putString("CURRENT_DEFAULT", sql)
            .putString("EXISTS_DEFAULT", field.isNullable() ? "NULL" : sql)
            .build();
  }

  private static DataType declared(DataType type, List<Field> children) {
    if (type instanceof ArrayType array) {
      return new ArrayType(declared(array.elementType(), children.get(0)), array.containsNull());
    }
    if (type instanceof MapType map) {
      List<Field> entry = children.get(0).getChildren();
      return new MapType(
          declared(map.keyType(), entry.get(0)),
          declared(map.valueType(), entry.get(1)),
          map.valueContainsNull());
    }
    if (type instanceof StructType struct) {
      StructField[] fields = struct.fields().clone();
      Arrays.setAll(
          fields,
          i ->
              new StructField(
                  fields[i].name(),
                  declared(fields[i].dataType(), children.get(i)),
                  fields[i].nullable(),
                  withDefault(fields[i].metadata(), children.get(i))));
      return new StructType(fields);
    }
    return type;
  }

  static DataType typeOf(Field field) {
    if (Columns.isBlob(field)) {
      return DataTypes.BinaryType;
    }
    if (Columns.isJson(field)) {
      return DataTypes.StringType;
    }
    ArrowType type = field.getType();
    List<Field> children = field.getChildren();
    return switch (type.getTypeID()) {
      case Null -> DataTypes.NullType;
      case Bool -> DataTypes.BooleanType;
      case Int -> integer((ArrowType.Int) type);
      case FloatingPoint ->
          ((ArrowType.FloatingPoint) type).getPrecision() == FloatingPointPrecision.DOUBLE
              ? DataTypes.DoubleType
              : DataTypes.FloatType;
      case Decimal -> decimal(field, (ArrowType.Decimal) type);
      case Utf8, LargeUtf8 -> DataTypes.StringType;
      case Binary, LargeBinary, FixedSizeBinary -> DataTypes.BinaryType;
      case Date -> DataTypes.DateType;
      case Timestamp ->
          ((ArrowType.Timestamp) type).getTimezone() == null
              ? DataTypes.TimestampNTZType
              : DataTypes.TimestampType;
      case Duration ->
          Optional.ofNullable(field.getMetadata().get(ArrowSchemas.INTERVAL))
              .map(DataType::fromDDL)
              .filter(DayTimeIntervalType.class::isInstance)
              .orElse(DataTypes.createDayTimeIntervalType());
      case List, LargeList, FixedSizeList ->
          DataTypes.createArrayType(typeOf(children.get(0)), children.get(0).isNullable());
      case Map -> map(children.get(0).getChildren());
      case Struct -> struct(children);
      default -> throw unsupported(field);
    };
  }

  private static StructType struct(List<Field> fields) {
    return new StructType(fields.stream().map(SparkSchemas::column).toArray(StructField[]::new));
  }

  /**
   * Converts a field. Its metadata lets a DataFrame that was read from one table create the same
   * vector and blob columns in another.
   */
  private static StructField column(Field field) {
    MetadataBuilder metadata = new MetadataBuilder();
    if (field.getType() instanceof ArrowType.FixedSizeList list && isVector(field)) {
      metadata.putLong(ColumnProperties.VECTOR_LENGTH, list.getListSize());
      if (HalfFloats.isHalf(field.getChildren().get(0))) {
        metadata.putString(ColumnProperties.FLOAT16, "true");
      }
    }
    if (Columns.isBlob(field)) {
      metadata.putString(Columns.BLOB, "true");
    }
    String comment = field.getMetadata().get(ArrowSchemas.COMMENT);
    if (comment != null) {
      metadata.putString(ArrowSchemas.COMMENT, comment);
    }
    return new StructField(field.getName(), typeOf(field), field.isNullable(), metadata.build());
  }

  static boolean isVector(Field field) {
    return field.getType() instanceof ArrowType.FixedSizeList
        && typeOf(field.getChildren().get(0)) instanceof NumericType;
  }

  private static DataType map(List<Field> entry) {
    return DataTypes.createMapType(
        typeOf(entry.get(0)), typeOf(entry.get(1)), entry.get(1).isNullable());
  }

  /** Maps an unsigned integer to the next wider type. A uint64 is reinterpreted as a long. */
  private static DataType integer(ArrowType.Int type) {
    return switch (type.getIsSigned() ? type.getBitWidth() : 2 * type.getBitWidth()) {
      case 8 -> DataTypes.ByteType;
      case 16 -> DataTypes.ShortType;
      case 32 -> DataTypes.IntegerType;
      default -> DataTypes.LongType;
    };
  }

  private static DataType decimal(Field field, ArrowType.Decimal type) {
    if (type.getBitWidth() != 128 || type.getScale() < 0) {
      throw unsupported(field);
    }
    return DataTypes.createDecimalType(type.getPrecision(), type.getScale());
  }

  private static IllegalArgumentException unsupported(Field field) {
    return new IllegalArgumentException(
        "The column "
            + field.getName()
            + " has the Arrow type "
            + field.getType()
            + ", for which Spark has no type here. Cast it with the tool that wrote it.");
  }
}
