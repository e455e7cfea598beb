package org.lance.spark.core.store.write;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.WriteDatasetBuilder;
import org.lance.fragment.DataFile;
import org.lance.schema.LanceField;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.LanceRuntime;
import org.lance.spark.core.store.table.Snapshot;

/**
 * Where a table's fields lie in a data file that has them all.
 *
 * @param fields the id of each of the file's columns
 * @param places the first column of each top-level field, by its name
 */
public record FileLayout(String format, List<Integer> fields, Map<String, Integer> places)
    implements Serializable {
  /** For a file that is added to a table. */
  public static FileLayout of(Snapshot table) {
    return table.call(
        "read the schema of",
        dataset -> of(dataset, table.schema(), table.definition().fileFormat()));
  }

  /** For a file that makes or replaces a table, whose fields Lance numbers afresh. */
  public static FileLayout of(TableDefinition table) {
    try (Dataset empty = inMemory(table.schema(), table.fileFormat()).execute()) {
      return of(empty, table.schema(), table.fileFormat());
    }
  }

  static FileLayout of(Dataset table, Schema schema, String format) {
    List<LanceField> numbered = table.getLanceSchema().fields();
    List<Integer> fields = new ArrayList<>();
    Map<String, Integer> places = new HashMap<>();
    for (int i = 0; i < numbered.size(); i++) {
      places.put(numbered.get(i).getName(), fields.size());
      addStored(numbered.get(i), schema.getFields().get(i), format, fields);
    }
    return new FileLayout(format, fields, places);
  }

  static WriteDatasetBuilder inMemory(Schema schema, String format) {
    BufferAllocator allocator = LanceRuntime.allocator();
    return Dataset.write()
        .allocator(allocator)
        .schema(schema)
        .uri("memory://" + UUID.randomUUID())
        .dataStorageVersion(format);
  }

  DataFile describe(String name, @Nullable Long bytes, @Nullable Integer base) {
    String[] version = format.split("\\.", -1);
    return new DataFile(
        name,
        fields.stream().mapToInt(Integer::intValue).toArray(),
        IntStream.range(0, fields.size()).toArray(),
        Integer.parseInt(version[0]),
        Integer.parseInt(version[1]),
        bytes,
        base);
  }

  /** Adds the fields that have a column. From format 2.1 these are the leaves. */
  private static void addStored(
      LanceField numbered, Field field, String format, List<Integer> into) {
    boolean isLeaf = Columns.isMerged(field) || numbered.getChildren().isEmpty();
    if (isLeaf || format.equals("2.0")) {
      into.add(numbered.getId());
    }
    for (int i = 0; !isLeaf && i < numbered.getChildren().size(); i++) {
      addStored(numbered.getChildren().get(i), field.getChildren().get(i), format, into);
    }
  }
}
