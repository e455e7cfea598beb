package org.lance.spark.convert;

import static java.util.stream.Collectors.toMap;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.config.Options;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.HalfFloats;

/** The table properties that apply to one column, and that determine its Arrow type. */
public final class ColumnProperties {
  /**
   * As a table property, this key follows the column's name and a dot. In a DataFrame's field
   * metadata it stands alone.
   */
  public static final String VECTOR_LENGTH = "arrow.fixed-size-list.size";

  static final String FLOAT16 = "arrow.float16";
  static final String ENCODING = "lance.encoding";
  static final String LARGE_STRING = "arrow.large_var_char";
  static final String LARGE_BINARY = "arrow.large_var_binary";

  private static final String COMPRESSION = "lance.compression";
  private static final String COMPRESSION_LEVEL = "lance.compression-level";
  static final String STRUCTURAL_ENCODING = "lance.structural-encoding";
  static final String RLE_THRESHOLD = "lance.rle-threshold";
  static final String BYTE_STREAM_SPLIT = "lance.bss";

  /** The properties that decide which values a column holds, and how other programs see them. */
  private static final List<String> OF_TYPE = List.of(VECTOR_LENGTH, FLOAT16, ENCODING);

  static final List<String> NAMES =
      List.of(
          VECTOR_LENGTH,
          FLOAT16,
          ENCODING,
          LARGE_STRING,
          LARGE_BINARY,
          COMPRESSION,
          COMPRESSION_LEVEL);

  private static final int MAX_VECTOR_LENGTH = 1 << 20;

  private enum Encoding {
    BLOB
  }

  private enum Compression {
    NONE,
    LZ4,
    ZSTD,
    FSST
  }

  enum StructuralEncoding {
    MINIBLOCK,
    FULLZIP
  }

  enum ByteStreamSplit {
    OFF,
    ON,
    AUTO
  }

  private final StructField column;
  private final Map<String, String> properties;

  ColumnProperties(StructField column, Map<String, String> properties) {
    this.column = column;
    this.properties = properties;
  }

  /** The column that a table property is about, if it is about one. */
  public static Optional<String> columnOf(String key) {
    return NAMES.stream()
        .filter(suffix -> key.endsWith("." + suffix))
        .map(suffix -> key.substring(0, key.length() - suffix.length() - 1))
        .findFirst();
  }

  /** Returns the properties that would make a stored column again, by their full keys. */
  static Map<String, String> of(Field stored) {
    Map<String, String> found = new HashMap<>();
    if (SparkSchemas.isVector(stored)) {
      int length = ((ArrowType.FixedSizeList) stored.getType()).getListSize();
      found.put(VECTOR_LENGTH, Integer.toString(length));
      if (HalfFloats.isHalf(stored.getChildren().get(0))) {
        found.put(FLOAT16, "true");
      }
    } else if (Columns.isBlob(stored)) {
      found.put(ENCODING, "blob");
    } else if (stored.getType() instanceof ArrowType.LargeUtf8) {
      found.put(LARGE_STRING, "true");
    } else if (stored.getType() instanceof ArrowType.LargeBinary && !Columns.isJson(stored)) {
      found.put(LARGE_BINARY, "true");
    }
    return found.entrySet().stream()
        .collect(toMap(entry -> stored.getName() + "." + entry.getKey(), Map.Entry::getValue));
  }

  /** Returns the properties that give each string and binary column 64-bit offsets. */
  static Map<String, String> largeTypes(StructType schema) {
    Map<DataType, String> byType =
        Map.of(DataTypes.StringType, LARGE_STRING, DataTypes.BinaryType, LARGE_BINARY);
    return Arrays.stream(schema.fields())
        .filter(column -> byType.containsKey(column.dataType()))
        .collect(
            toMap(column -> column.name() + "." + byType.get(column.dataType()), column -> "true"));
  }

  /** Whether a key is that of a column property that does more than tune how values are stored. */
  public static boolean decidesType(String key) {
    return OF_TYPE.stream().anyMatch(name -> key.endsWith("." + name));
  }

  /**
   * Returns the column that replaces {@code old} in an overwrite. Unless it says otherwise, it
   * stays a blob while its type is the same, and a vector while it is an array of numbers.
   */
  public static StructField succeeding(StructField old, StructField column) {
    MetadataBuilder metadata = new MetadataBuilder();
    boolean ownLength = column.metadata().contains(VECTOR_LENGTH);
    if (!ownLength && old.dataType().sameType(column.dataType())) {
      metadata.withMetadata(old.metadata());
    } else if (old.metadata().contains(VECTOR_LENGTH)
        && column.dataType() instanceof ArrayType array
        && array.elementType() instanceof NumericType) {
      metadata.putLong(VECTOR_LENGTH, old.metadata().getLong(VECTOR_LENGTH));
    }
    return new StructField(
        column.name(), column.dataType(), true, metadata.withMetadata(column.metadata()).build());
  }

  /** Rejects a column property whose column does not exist, since it would have no effect. */
  public static void requireApplicable(Map<String, String> properties, StructType schema) {
    for (String key : properties.keySet()) {
      Optional<String> column = columnOf(key);
      if (column.isPresent() && ColumnNames.find(schema, column.get()).isEmpty()) {
        throw ColumnNames.unknown(column.get(), "for the property " + key, schema);
      }
    }
  }

  Optional<Integer> vectorLength() {
    return forArray(
        VECTOR_LENGTH, (name, text) -> (int) Options.integer(name, text, 1, MAX_VECTOR_LENGTH));
  }

  boolean isFloat16() {
    return forArray(FLOAT16, Options::flag).orElse(false);
  }

  boolean isBlob() {
    return get(ENCODING, (name, text) -> Options.choice(name, text, Encoding.class))
        .map(blob -> requireType(ENCODING, DataTypes.BinaryType))
        .orElse(
            column.metadata().contains(Columns.BLOB)
                && column.dataType().equals(DataTypes.BinaryType));
  }

  /** The type with 64-bit offsets, if one is asked for. */
  Optional<ArrowType> largeType() {
    if (get(LARGE_STRING, Options::flag).orElse(false)
        && requireType(LARGE_STRING, DataTypes.StringType)) {
      return Optional.of(ArrowType.LargeUtf8.INSTANCE);
    }
    return get(LARGE_BINARY, Options::flag)
        .filter(large -> large && requireType(LARGE_BINARY, DataTypes.BinaryType))
        .map(large -> ArrowType.LargeBinary.INSTANCE);
  }

  /** Returns the field metadata that configures Lance's encoder. */
  Map<String, String> encoding() {
    Map<String, String> metadata = new HashMap<>();
    boolean isText =
        column
            .dataType()
            .existsRecursively(
                type ->
                    type instanceof StringType
                        || type instanceof BinaryType
                        || ArrowSchemas.isBoundedString(type));
    choice(COMPRESSION, Compression.class)
        .filter(
            scheme ->
                !scheme.equals("fsst") || isText || requireType(COMPRESSION, DataTypes.StringType))
        .ifPresent(scheme -> metadata.put("lance-encoding:compression", scheme));
    // A forced layout can abort the JVM on booleans and nested values, so Lance chooses for those.
    choice(STRUCTURAL_ENCODING, StructuralEncoding.class)
        .filter(
            layout ->
                column.dataType() instanceof AtomicType
                    && !(column.dataType() instanceof BooleanType)
                    && !isBlob())
        .ifPresent(layout -> metadata.put(Columns.STRUCTURAL_ENCODING, layout));
    choice(BYTE_STREAM_SPLIT, ByteStreamSplit.class)
        .ifPresent(mode -> metadata.put("lance-encoding:bss", mode));
    get(RLE_THRESHOLD, Options::fraction)
        .ifPresent(share -> metadata.put("lance-encoding:rle-threshold", share.toString()));
    get(COMPRESSION_LEVEL, (name, text) -> Options.integer(name, text, 0, 22))
        .ifPresent(level -> metadata.put("lance-encoding:compression-level", level.toString()));
    return metadata;
  }

  private <E extends Enum<E>> Optional<String> choice(String property, Class<E> choices) {
    return get(property, (name, text) -> Options.choice(name, text, choices))
        .map(choice -> choice.name().toLowerCase(Locale.ROOT));
  }

  private boolean requireType(String property, DataType type) {
    DataType actual =
        ArrowSchemas.isBoundedString(column.dataType()) ? DataTypes.StringType : column.dataType();
    if (!actual.equals(type)) {
      throw new IllegalArgumentException(
          column.name()
              + "."
              + property
              + " needs a "
              + type.sql()
              + " column, but "
              + column.name()
              + " is "
              + column.dataType().sql()
              + ".");
    }
    return true;
  }

  /**
   * Reads a table property, or else the column's field metadata. The metadata is ignored unless the
   * column is an array, since a cast to another type keeps it.
   */
  private <T> Optional<T> forArray(String name, BiFunction<String, String, T> parser) {
    return get(name, parser)
        .or(
            () ->
                column.metadata().contains(name) && column.dataType() instanceof ArrayType
                    ? Optional.of(
                        parser.apply(
                            column.name() + "." + name,
                            column.metadata().map().apply(name).toString()))
                    : Optional.empty());
  }

  private <T> Optional<T> get(String name, BiFunction<String, String, T> parser) {
    return properties.keySet().stream()
        .filter(
            key ->
                key.endsWith("." + name)
                    && ColumnNames.same(
                        key.substring(0, key.length() - name.length() - 1), column.name()))
        .findFirst()
        .map(key -> parser.apply(key, properties.get(key)));
  }
}
