package org.lance.spark.core.store.table;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.Dataset;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.ScanOptions;
import org.lance.schema.LanceField;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.schema.Columns;
import org.slf4j.LoggerFactory;

/**
 * A table's columns. A dictionary-encoded field has the type of its values, and keeps its encoding.
 *
 * @param fieldPaths the path of every field, by the field id that data files and indexes use; empty
 *     if the table has a dictionary column, since lance-core then fails to return its own schema
 */
public record StoredSchema(Schema arrow, Map<Integer, ColumnPath> fieldPaths) {
  static StoredSchema read(Dataset dataset) {
    Map<Integer, ColumnPath> paths = new HashMap<>();
    try {
      if (collect(dataset.getLanceSchema().fields(), ColumnPath.of(), paths)) {
        return new StoredSchema(dataset.getSchema(), Map.copyOf(paths));
      }
    } catch (IllegalArgumentException e) {
      LoggerFactory.getLogger(StoredSchema.class).debug("Looking for dictionaries", e);
    }
    return new StoredSchema(withDictionaries(dataset), Map.of());
  }

  /** Returns some fields' ids, and those of all the fields inside them. */
  public Set<Integer> withDescendants(List<Integer> ids) {
    List<ColumnPath> roots = ids.stream().map(fieldPaths::get).filter(Objects::nonNull).toList();
    Set<Integer> all = new HashSet<>(ids);
    fieldPaths.forEach(
        (id, path) -> {
          if (roots.stream().anyMatch(path::isInside)) {
            all.add(id);
          }
        });
    return all;
  }

  /** Adds each field's path to {@code paths}. Returns false if it meets a dictionary field. */
  private static boolean collect(
      List<LanceField> fields, ColumnPath parent, Map<Integer, ColumnPath> paths) {
    for (LanceField field : fields) {
      ColumnPath path = parent.child(field.getName());
      paths.put(field.getId(), path);
      if (field.getLogicalType().startsWith("dict:")
          || !collect(field.getChildren(), path, paths)) {
        return false;
      }
    }
    return true;
  }

  /**
   * Reads the schema of a table with dictionary columns. The dataset's Arrow schema gives such a
   * column the type of its indices; only a scan's schema reveals the type of its values.
   */
  private static Schema withDictionaries(Dataset dataset) {
    try (LanceScanner scanner =
            dataset.newScan(new ScanOptions.Builder().fragmentIds(List.of()).build());
        ArrowReader reader = scanner.scanBatches()) {
      return new Schema(
          merge(
              dataset.getSchema().getFields(),
              reader.getVectorSchemaRoot().getSchema().getFields(),
              reader.getDictionaryVectors()));
    } catch (Exception e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  private static List<Field> merge(
      List<Field> stored, List<Field> scanned, Map<Long, Dictionary> dictionaries) {
    List<Field> merged = new ArrayList<>();
    for (int i = 0; i < stored.size(); i++) {
      Field field = stored.get(i);
      DictionaryEncoding encoding = scanned.get(i).getDictionary();
      if (encoding != null) {
        Field values = requireNonNull(dictionaries.get(encoding.getId())).getVector().getField();
        merged.add(
            new Field(
                field.getName(),
                new FieldType(field.isNullable(), values.getType(), encoding, field.getMetadata()),
                values.getChildren()));
      } else {
        merged.add(
            Columns.isBlob(field)
                ? field
                : new Field(
                    field.getName(),
                    field.getFieldType(),
                    merge(field.getChildren(), scanned.get(i).getChildren(), dictionaries)));
      }
    }
    return merged;
  }
}
