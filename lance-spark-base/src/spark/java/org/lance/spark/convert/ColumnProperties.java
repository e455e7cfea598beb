package org.lance.spark.convert;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.core.store.Options;

/** The table properties that are about one column, and that shape its Arrow type. */
public record ColumnProperties(OptionalInt vectorLength, boolean float16) {
  /** As a table property, after the column's name and a dot; in a DataFrame, as field metadata. */
  public static final String VECTOR_LENGTH = "arrow.fixed-size-list.size";

  static final String FLOAT16 = "arrow.float16";

  private static final int MAX_VECTOR_LENGTH = 1 << 20;
  private static final List<String> UNSUPPORTED =
      List.of(
          "lance.encoding",
          "lance.compression",
          "lance.compression-level",
          "arrow.large_var_char",
          "arrow.large_var_binary");

  /** The column that a table property is about, if it is about one. */
  public static Optional<String> columnOf(String key) {
    return Stream.concat(Stream.of(VECTOR_LENGTH, FLOAT16), UNSUPPORTED.stream())
        .filter(suffix -> key.endsWith("." + suffix))
        .map(suffix -> key.substring(0, key.length() - suffix.length() - 1))
        .findFirst();
  }

  /** Refuses a property that would otherwise have no effect. */
  static void requireApplicable(Map<String, String> properties, StructType schema) {
    for (String key : properties.keySet()) {
      Optional<String> column = columnOf(key);
      if (column.isPresent() && ColumnNames.find(schema, column.get()).isEmpty()) {
        throw ColumnNames.unknown(column.get(), "for the property " + key, schema);
      }
      if (column.isPresent() && UNSUPPORTED.contains(key.substring(column.get().length() + 1))) {
        throw new IllegalArgumentException(
            "The property " + key + " is not supported. Leave it out.");
      }
    }
  }

  static ColumnProperties of(StructField field, Map<String, String> properties) {
    return new ColumnProperties(
        lookUp(field, properties, VECTOR_LENGTH)
            .map(
                text ->
                    OptionalInt.of(
                        (int)
                            Options.wholeNumber(
                                field.name() + "." + VECTOR_LENGTH, text, 1, MAX_VECTOR_LENGTH)))
            .orElse(OptionalInt.empty()),
        lookUp(field, properties, FLOAT16)
            .map(text -> Options.flag(field.name() + "." + FLOAT16, text))
            .orElse(false));
  }

  private static Optional<String> lookUp(
      StructField field, Map<String, String> properties, String name) {
    return properties.entrySet().stream()
        .filter(
            property ->
                property.getKey().endsWith("." + name)
                    && ColumnNames.same(columnOf(property.getKey()).orElseThrow(), field.name()))
        .map(Map.Entry::getValue)
        .findFirst()
        // A cast keeps a column's metadata, which then no longer applies.
        .or(
            () ->
                field.metadata().contains(name) && field.dataType() instanceof ArrayType
                    ? Optional.of(field.metadata().map().apply(name).toString())
                    : Optional.empty());
  }
}
