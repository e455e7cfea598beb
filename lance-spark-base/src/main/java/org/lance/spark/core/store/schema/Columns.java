package org.lance.spark.core.store.schema;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.spark.core.predicate.ColumnPath;

/** Finds columns in an Arrow schema, and recognizes Lance's blob and JSON columns. */
public final class Columns {
  public static final String ROW_ID = "_rowid";
  public static final String ROW_ADDRESS = "_rowaddr";

  public static final String FRAGMENT_ID = "_fragid";
  public static final String CREATED_AT = "_row_created_at_version";
  public static final String UPDATED_AT = "_row_last_updated_at_version";
  public static final String BLOB = "lance-encoding:blob";
  public static final String STRUCTURAL_ENCODING = "lance-encoding:structural-encoding";
  public static final String EXTENSION = "ARROW:extension:name";

  private static final String BLOB_EXTENSION = "lance.blob.v2";

  private Columns() {}

  /** Returns the field at a path, which may descend through structs but not lists or maps. */
  public static Optional<Field> find(Schema schema, ColumnPath path) {
    List<Field> candidates = schema.getFields();
    Optional<Field> found = Optional.empty();
    for (String name : path.names()) {
      found = named(name, candidates);
      candidates =
          found
              .filter(field -> field.getType() instanceof ArrowType.Struct)
              .map(Field::getChildren)
              .orElse(List.of());
    }
    return found;
  }

  /** A loop, since a table of thousands of columns calls this for each of them. */
  private static Optional<Field> named(String name, List<Field> fields) {
    int hash = name.hashCode();
    for (Field field : fields) {
      if (field.getName().hashCode() == hash && field.getName().equals(name)) {
        return Optional.of(field);
      }
    }
    return Optional.empty();
  }

  /** Whether two fields have the same name, type and nullability, at every level of nesting. */
  public static boolean sameType(Field a, Field b) {
    List<Field> children = a.getChildren();
    return a.getName().equals(b.getName())
        && a.getType().equals(b.getType())
        && (a.isNullable() == b.isNullable())
        && children.size() == b.getChildren().size()
        && IntStream.range(0, children.size())
            .allMatch(i -> sameType(children.get(i), b.getChildren().get(i)));
  }

  /**
   * Whether a field is a blob column. A scan returns descriptors for such a column instead of its
   * bytes, and a filter on it can abort the JVM.
   */
  public static boolean isBlob(Field field) {
    Map<String, String> metadata = field.getMetadata();
    return metadata.containsKey(BLOB) || BLOB_EXTENSION.equals(metadata.get(EXTENSION));
  }

  /** Whether a field is a JSON column, which Lance stores as binary and a scan returns as text. */
  public static boolean isJson(Field field) {
    return "lance.json".equals(field.getMetadata().get(EXTENSION));
  }

  /** Whether a field holds plain strings. */
  public static boolean isString(Field field) {
    return (field.getType() instanceof ArrowType.Utf8
            || field.getType() instanceof ArrowType.LargeUtf8)
        && StoredType.of(field).isPresent();
  }

  public static boolean isList(Field field) {
    return switch (field.getType().getTypeID()) {
      case List, LargeList, Map -> true;
      default -> false;
    };
  }

  /** Whether a field is or contains an array of no fixed size, or a map. */
  public static boolean containsList(Field field) {
    return isList(field) || field.getChildren().stream().anyMatch(Columns::containsList);
  }

  /** Whether a field, or any field inside it, is of a kind of type. */
  public static boolean contains(Field field, ArrowType.ArrowTypeID kind) {
    return field.getType().getTypeID() == kind
        || field.getChildren().stream().anyMatch(child -> contains(child, kind));
  }

  /** Returns a field with more metadata. */
  public static Field annotated(Field field, Map<String, String> more) {
    Map<String, String> metadata = new HashMap<>(field.getMetadata());
    metadata.putAll(more);
    return new Field(
        field.getName(),
        new FieldType(field.isNullable(), field.getType(), null, metadata),
        field.getChildren());
  }

  /** Whether a field's children share one column of a data file. */
  public static boolean isMerged(Field field) {
    return isBlob(field)
        || Stream.of("packed", "lance-encoding:packed")
            .anyMatch(key -> "true".equalsIgnoreCase(field.getMetadata().get(key)));
  }

  /** Whether any field is merged. Lance's file reader then miscounts the columns. */
  public static boolean hasMerged(List<Field> fields) {
    return fields.stream().anyMatch(field -> isMerged(field) || hasMerged(field.getChildren()));
  }

  public static boolean hasBlob(List<Field> fields) {
    return fields.stream().anyMatch(field -> isBlob(field) || hasBlob(field.getChildren()));
  }

  /**
   * Returns the field for a blob column: large binary before file format 2.2, and an extension
   * struct in 2.2.
   */
  public static Field blob(String name, String fileFormat) {
    if (!fileFormat.equals(TableDefinition.FORMAT_WITH_MAPS)) {
      return new Field(
          name,
          new FieldType(true, ArrowType.LargeBinary.INSTANCE, null, Map.of(BLOB, "true")),
          List.of());
    }
    return new Field(
        name,
        new FieldType(true, ArrowType.Struct.INSTANCE, null, Map.of(EXTENSION, BLOB_EXTENSION)),
        List.of(
            Field.nullable("data", ArrowType.LargeBinary.INSTANCE),
            Field.nullable("uri", ArrowType.Utf8.INSTANCE)));
  }
}
