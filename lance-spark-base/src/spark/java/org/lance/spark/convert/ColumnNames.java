package org.lance.spark.convert;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.core.predicate.ColumnPath;

/** Resolves what a user wrote against a schema, by the session's case rules. */
public final class ColumnNames {
  private ColumnNames() {}

  public static boolean same(String a, String b) {
    return SQLConf.get().caseSensitiveAnalysis() ? a.equals(b) : a.equalsIgnoreCase(b);
  }

  public static Optional<StructField> find(StructType schema, String name) {
    Optional<StructField> exact =
        Arrays.stream(schema.fields()).filter(field -> field.name().equals(name)).findFirst();
    return exact.or(
        () -> Arrays.stream(schema.fields()).filter(field -> same(field.name(), name)).findFirst());
  }

  /** A column or a field inside structs, with its type and in the schema's own spelling. */
  public record Resolved(ColumnPath path, DataType type) {}

  public static Optional<Resolved> resolve(StructType schema, List<String> names) {
    List<String> spelt = new ArrayList<>();
    DataType type = schema;
    for (String name : names) {
      Optional<StructField> field =
          type instanceof StructType struct ? find(struct, name) : Optional.empty();
      if (field.isEmpty()) {
        return Optional.empty();
      }
      spelt.add(field.get().name());
      type = field.get().dataType();
    }
    return Optional.of(new Resolved(new ColumnPath(spelt), type));
  }

  public static IllegalArgumentException unknown(String name, String usedFor, StructType schema) {
    return new IllegalArgumentException(
        "There is no column "
            + name
            + " "
            + usedFor
            + ". The columns are "
            + String.join(", ", schema.fieldNames())
            + ".");
  }

  /** A name as Spark's parser takes it, whatever it holds. */
  public static String quoted(String name) {
    return '`' + name.replace("`", "``") + '`';
  }

  /** The entries of a property that lists columns: trimmed, and with the empty ones dropped. */
  public static List<String> split(String list) {
    return Arrays.stream(list.split(",", -1))
        .map(String::strip)
        .filter(name -> !name.isEmpty())
        .toList();
  }
}
