package org.lance.spark.convert;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.CharType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.sql.types.VarcharType;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;

/** Converts Spark's schema to the Arrow schema of a new table. */
public final class ArrowSchemas {
  public static final String COMMENT = "comment";

  /** The field metadata key for an interval's units, which Arrow's type cannot express. */
  static final String INTERVAL = "spark:interval";

  /** The field metadata key for a CHAR or VARCHAR type, whose values are stored as strings. */
  static final String BOUNDED_STRING = "spark:char";

  /**
   * The field metadata key for the class of a user-defined type, which is stored as its SQL type.
   */
  static final String USER_DEFINED = "__udt";

  /** The field metadata key for the SQL of a column's DEFAULT. It is empty if that was dropped. */
  public static final String DEFAULT = "spark:default";

  /** Limits the depth of a type, since Lance's native code recurses over its levels. */
  private static final int MAX_NESTING = 32;

  private static final String ELEMENT = "item";
  private static final Map<DataType, ArrowType> SIMPLE_TYPES =
      Map.ofEntries(
          Map.entry(DataTypes.BooleanType, ArrowType.Bool.INSTANCE),
          Map.entry(DataTypes.ByteType, new ArrowType.Int(8, true)),
          Map.entry(DataTypes.ShortType, new ArrowType.Int(16, true)),
          Map.entry(DataTypes.IntegerType, new ArrowType.Int(32, true)),
          Map.entry(DataTypes.LongType, new ArrowType.Int(64, true)),
          Map.entry(
              DataTypes.FloatType, new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE)),
          Map.entry(
              DataTypes.DoubleType, new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE)),
          Map.entry(DataTypes.StringType, ArrowType.Utf8.INSTANCE),
          Map.entry(DataTypes.BinaryType, ArrowType.Binary.INSTANCE),
          Map.entry(DataTypes.DateType, new ArrowType.Date(DateUnit.DAY)),
          // Always UTC: a session time zone with a colon, such as +08:00, would abort the JVM.
          Map.entry(DataTypes.TimestampType, new ArrowType.Timestamp(TimeUnit.MICROSECOND, "UTC")),
          Map.entry(
              DataTypes.TimestampNTZType, new ArrowType.Timestamp(TimeUnit.MICROSECOND, null)));

  private ArrowSchemas() {}

  /** Converts a schema. Rejects, by name, any column that Lance could not store faithfully. */
  public static Schema of(StructType schema, Map<String, String> properties, String fileFormat) {
    if (schema.isEmpty()) {
      throw new IllegalArgumentException("A Lance table needs at least one column.");
    }
    ColumnProperties.requireApplicable(properties, schema);
    requireDistinctNames(schema);
    return new Schema(
        Arrays.stream(schema.fields())
            .map(column -> column(column, properties, fileFormat))
            .toList());
  }

  public static Field column(
      StructField column, Map<String, String> properties, String fileFormat) {
    LanceNames.requireStorable(column.name());
    ColumnProperties shape = new ColumnProperties(column, properties);
    Optional<ArrowType> large = shape.largeType();
    Field field;
    if (shape.isBlob()) {
      field = Columns.blob(column.name(), fileFormat);
    } else if (shape.vectorLength().isPresent() || shape.isFloat16()) {
      field = vector(column, shape);
    } else {
      field =
          large
              .map(type -> leaf(column.name(), type, column.dataType()))
              .orElseGet(() -> field(column.name(), column.dataType(), List.of(column.name())));
    }
    return described(field, column, column.nullable(), shape.encoding());
  }

  private static Field described(
      Field field, StructField source, boolean nullable, Map<String, String> encoding) {
    Map<String, String> metadata = new HashMap<>(field.getMetadata());
    metadata.putAll(encoding);
    if (source.getComment().isDefined()) {
      metadata.put(COMMENT, source.getComment().get());
    }
    if (source.getCurrentDefaultValue().isDefined()) {
      metadata.put(DEFAULT, source.getCurrentDefaultValue().get());
    }
    return new Field(
        field.getName(),
        new FieldType(nullable, field.getType(), null, metadata),
        field.getChildren());
  }

  private static Field vector(StructField column, ColumnProperties shape) {
    if (!(column.dataType() instanceof ArrayType array)
        || !(array.elementType() instanceof NumericType)
        || array.elementType() instanceof DecimalType) {
      throw new IllegalArgumentException(
          "Only an ARRAY of integers or floats can be a vector, but "
              + column.name()
              + " is "
              + column.dataType().sql()
              + ".");
    }
    if (shape.isFloat16()
        && (shape.vectorLength().isEmpty() || !array.elementType().equals(DataTypes.FloatType))) {
      throw new IllegalArgumentException(
          column.name()
              + "."
              + ColumnProperties.FLOAT16
              + " needs an ARRAY<FLOAT> with "
              + column.name()
              + "."
              + ColumnProperties.VECTOR_LENGTH
              + ".");
    }
    Field element =
        shape.isFloat16()
            ? Field.nullable(ELEMENT, new ArrowType.FloatingPoint(FloatingPointPrecision.HALF))
            : field(ELEMENT, array.elementType(), List.of(column.name()));
    ReadableColumns.require(element, column.name(), true);
    return nested(
        column.name(),
        new ArrowType.FixedSizeList(shape.vectorLength().orElseThrow()),
        List.of(element));
  }

  /**
   * Converts a type to a nullable field. Lance requires everything under a null parent to be
   * nullable, so inner fields always are.
   */
  private static Field field(String name, DataType type, List<String> path) {
    if (path.size() > MAX_NESTING) {
      throw new IllegalArgumentException(
          "The column "
              + path.get(0)
              + " is nested more than "
              + MAX_NESTING
              + " levels deep. Flatten it.");
    }
    if (type instanceof UserDefinedType<?> custom) {
      return Columns.annotated(
          field(name, custom.sqlType(), path), Map.of(USER_DEFINED, custom.getClass().getName()));
    }
    if (type instanceof ArrayType array) {
      return nested(
          name, ArrowType.List.INSTANCE, List.of(child(ELEMENT, array.elementType(), path)));
    }
    if (type instanceof StructType struct && !struct.isEmpty()) {
      requireDistinctNames(struct);
      return nested(
          name,
          ArrowType.Struct.INSTANCE,
          Arrays.stream(struct.fields())
              .map(
                  inner ->
                      described(child(inner.name(), inner.dataType(), path), inner, true, Map.of()))
              .toList());
    }
    if (type instanceof MapType map) {
      Field entries =
          nested(
              "entries",
              ArrowType.Struct.INSTANCE,
              List.of(
                  required(child("key", map.keyType(), path)),
                  child("value", map.valueType(), path)));
      return nested(name, new ArrowType.Map(false), List.of(required(entries)));
    }
    return leaf(
        name,
        leafType(type)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "Lance cannot store "
                            + String.join(".", path)
                            + " of type "
                            + type.sql()
                            + ". Cast it to another type.")),
        type);
  }

  /** Returns a field whose metadata has whatever of Spark's type the stored type lacks. */
  private static Field leaf(String name, ArrowType stored, DataType type) {
    Map<String, String> metadata = new HashMap<>();
    if (type instanceof DayTimeIntervalType) {
      metadata.put(INTERVAL, type.sql());
    } else if (isBoundedString(type)) {
      metadata.put(BOUNDED_STRING, withoutDefaultCollation(type));
    }
    return new Field(name, new FieldType(true, stored, null, metadata), List.of());
  }

  static boolean isBoundedString(DataType type) {
    return (type instanceof CharType || type instanceof VarcharType)
        && !withoutDefaultCollation(type).contains("COLLATE");
  }

  /** Spark 4.2's SHOW CREATE TABLE spells the default collation out. */
  private static String withoutDefaultCollation(DataType type) {
    return type.sql().replace(" COLLATE UTF8_BINARY", "");
  }

  public static Optional<ArrowType> leafType(DataType type) {
    if (type instanceof DecimalType decimal) {
      return Optional.of(new ArrowType.Decimal(decimal.precision(), decimal.scale(), 128));
    }

    if (type instanceof DayTimeIntervalType) {
      return Optional.of(new ArrowType.Duration(TimeUnit.MICROSECOND));
    }
    return Optional.ofNullable(
        SIMPLE_TYPES.get(isBoundedString(type) ? DataTypes.StringType : type));
  }

  private static void requireDistinctNames(StructType struct) {
    Set<String> seen =
        SQLConf.get().caseSensitiveAnalysis()
            ? new HashSet<>()
            : new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (String name : struct.fieldNames()) {
      if (!seen.add(name)) {
        throw new IllegalArgumentException(
            "Two columns are named " + name + ". Rename one of them.");
      }
    }
  }

  private static Field child(String name, DataType type, List<String> parent) {
    return field(name, type, Stream.concat(parent.stream(), Stream.of(name)).toList());
  }

  private static Field nested(String name, ArrowType type, List<Field> children) {
    return new Field(name, FieldType.nullable(type), children);
  }

  private static Field required(Field field) {
    return new Field(
        field.getName(),
        new FieldType(false, field.getType(), null, field.getMetadata()),
        field.getChildren());
  }
}
