package org.lance.spark.convert;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.config.Options;
import org.lance.spark.config.Spelling;

/**
 * Rejects a new table property that looks like one of the connector's, but would have no effect.
 * Stored properties are never checked, so a table that has such a one still works.
 */
public final class PropertyNames {
  private static final Pattern ABOUT_A_COLUMN =
      Pattern.compile("(?i)(.+)[._-]((?:arrow|lance)[._-].+)");
  private static final Pattern LIST_OF_COLUMNS = Pattern.compile("(?i)lance[._-].*columns?");

  /** Hints for Lance's encoder. They only tune, so they may name any column at any time. */
  private static final Map<String, BiConsumer<String, String>> HINTS =
      Map.of(
          ColumnProperties.STRUCTURAL_ENCODING,
          (name, text) -> Options.choice(name, text, ColumnProperties.StructuralEncoding.class),
          ColumnProperties.BYTE_STREAM_SPLIT,
          (name, text) -> Options.choice(name, text, ColumnProperties.ByteStreamSplit.class),
          ColumnProperties.RLE_THRESHOLD,
          Options::fraction,
          "lance.dict-divisor",
          Options::positiveLong,
          "lance.dict-size-ratio",
          Options::fraction,
          "lance.minichunk-size",
          Options::positiveLong);

  private static final List<String> OF_COLUMNS =
      Stream.concat(ColumnProperties.NAMES.stream(), HINTS.keySet().stream().sorted()).toList();

  private PropertyNames() {}

  public static boolean isHint(String key) {
    return HINTS.keySet().stream().anyMatch(name -> key.endsWith("." + name));
  }

  public static void requireMeaningful(Map<String, String> properties, StructType schema) {
    properties.forEach(
        (key, value) -> {
          if (!TableProperties.isKnown(key)) {
            requireNotAboutTheTable(key);
            requireHintIfAboutAColumn(key, value, schema);
          }
        });
  }

  private static void requireNotAboutTheTable(String key) {
    Optional<String> meant =
        Spelling.same(key, "data_storage_version")
            ? Optional.of(TableProperties.FILE_VERSION)
            : Spelling.closest(key, TableProperties.NAMES);
    if (meant.isPresent() || LIST_OF_COLUMNS.matcher(key).matches()) {
      throw unknown(key, meant, TableProperties.NAMES);
    }
  }

  private static void requireHintIfAboutAColumn(String key, String value, StructType schema) {
    Matcher parts = ABOUT_A_COLUMN.matcher(key);
    if (!parts.matches()) {
      Optional<String> bare = Spelling.closest(key, OF_COLUMNS);
      if (bare.isPresent()) {
        throw unknown(key, Optional.of("<column>." + bare.get()), OF_COLUMNS);
      }
      return;
    }
    String column = parts.group(1);
    BiConsumer<String, String> hint = HINTS.get(parts.group(2));
    if (hint != null) {
      hint.accept(key, value);
      return;
    }
    Optional<String> meant =
        Spelling.closest(parts.group(2), OF_COLUMNS).map(name -> column + "." + name);
    // Without either sign, the key may be anyone's, as spark.sql.execution.arrow.enabled is.
    if (meant.isPresent()
        || (key.startsWith(column + ".") && ColumnNames.find(schema, column).isPresent())) {
      throw unknown(key, meant, OF_COLUMNS);
    }
  }

  private static IllegalArgumentException unknown(
      String key, Optional<String> meant, List<String> known) {
    return new IllegalArgumentException(
        "There is no table property "
            + key
            + ". "
            + meant
                .map(name -> "Write " + name + ".")
                .orElse("Those of its kind are " + String.join(", ", known) + "."));
  }
}
