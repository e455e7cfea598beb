package org.lance.spark.core.store.write;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.FragmentMetadata;
import org.lance.fragment.DataFile;
import org.lance.operation.UpdateConfig;
import org.lance.operation.UpdateMap;
import org.lance.schema.ColumnAlteration;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.FileChecks;
import org.lance.spark.core.store.commit.LanceCommit;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;

/**
 * Makes one change to a table's columns, in one commit that rewrites no row, and returns the new
 * version. The only valid use of the snapshot afterwards is to close it.
 */
public final class ColumnChanges {
  private static final String PRIMARY_KEY = "lance-schema:unenforced-primary-key";

  private final Snapshot table;

  public ColumnChanges(Snapshot table) {
    WriteSpec.requireWritable(table.location(), table.definition());
    if (table.fieldPaths().isEmpty()) {
      throw new UnsupportedOperationException(
          "The columns of a table with a dictionary cannot be altered. Use CREATE OR REPLACE TABLE"
              + " ... AS SELECT.");
    }
    this.table = table;
  }

  /** Adds columns at the end, with NULL in every row. */
  public TableRef add(List<Field> columns) {
    requireAddable(columns);
    return LanceCommit.run(table, "add columns to", dataset -> dataset.addColumns(columns));
  }

  /** Refuses columns that Lance cannot read as NULL from a fragment with no file for them. */
  public void requireAddable(List<Field> columns) {
    for (Field column : columns) {
      if (TableDefinition.hasMap(List.of(column))) {
        throw new IllegalArgumentException(
            "Lance cannot add the column "
                + column.getName()
                + ", as it holds a MAP. Use CREATE OR REPLACE TABLE ... AS SELECT.");
      }
    }
    if (table.definition().fileFormat().equals("2.0")
        && columns.stream().anyMatch(column -> column.getType() instanceof ArrowType.Struct)) {
      throw new IllegalArgumentException(
          "File format 2.0 cannot store a NULL struct, so no STRUCT column can be added. Use CREATE"
              + " OR REPLACE TABLE ... AS SELECT.");
    }
  }

  public TableRef drop(List<ColumnPath> columns) {
    Map<Integer, ColumnPath> kept = new HashMap<>(table.fieldPaths());
    kept.values()
        .removeIf(
            path -> columns.stream().anyMatch(gone -> path.equals(gone) || path.isInside(gone)));
    for (ColumnPath column : columns) {
      ColumnPath parent = new ColumnPath(column.names().subList(0, column.names().size() - 1));
      if (kept.values().stream().noneMatch(path -> path.isInside(parent))) {
        throw new IllegalArgumentException(
            "Dropping " + column + " would leave an empty struct or table. Drop that instead.");
      }
    }
    // Lance would commit a fragment with no data file left, making the entire table unreadable.
    for (FragmentMetadata fragment : table.fragmentMetadata().values()) {
      if (fragment.getFiles().stream()
          .map(DataFile::getFields)
          .flatMapToInt(Arrays::stream)
          .noneMatch(kept::containsKey)) {
        throw new IllegalArgumentException(
            "Cannot drop "
                + columns
                + ": some rows were written before any of the other columns was added, and would be"
                + " left with no file. Rewrite them first, with INSERT OVERWRITE.");
      }
    }
    return LanceCommit.run(
        table,
        "drop columns of",
        dataset -> dataset.dropColumns(columns.stream().map(LanceNames::inIndexCall).toList()));
  }

  public TableRef rename(ColumnPath column, String name) {
    LanceNames.requireStorable(name);
    return alter(
        List.of(new ColumnAlteration.Builder(LanceNames.inIndexCall(column)).rename(name).build()));
  }

  /**
   * Rewrites a top-level column of numbers as a wider type, in this JVM. Lance drops its indexes.
   * It drops its metadata too, which a second commit puts back.
   */
  public TableRef widen(ColumnPath column, ArrowType type) {
    requireNotPrimaryKey(column);
    FileChecks.requireReadable(table, fragment -> true);
    Map<String, String> metadata = Columns.find(table.schema(), column).orElseThrow().getMetadata();
    TableRef widened =
        alter(
            List.of(
                new ColumnAlteration.Builder(LanceNames.inIndexCall(column))
                    .castTo(namedAsInRust(type))
                    .build()));
    return metadata.isEmpty()
        ? widened
        : widened.read(next -> new ColumnChanges(next).annotate(Map.of(column, metadata)));
  }

  /** Lance's native code parses the text of the type to cast to. */
  private static ArrowType namedAsInRust(ArrowType type) {
    String name = type instanceof ArrowType.Int integer ? "Int" + integer.getBitWidth() : "Float64";
    return new ArrowType.Null() {
      @Override
      public String toString() {
        return name;
      }
    };
  }

  /**
   * Names the columns by which other Lance programs match rows. Nothing checks that they differ.
   */
  public TableRef setPrimaryKey(List<ColumnPath> columns) {
    if (table.schema().getFields().stream().anyMatch(ColumnChanges::isInPrimaryKey)) {
      throw new IllegalArgumentException(
          "The Lance table at " + table.location() + " has a primary key, which is set only once.");
    }
    Map<ColumnPath, Map<String, String>> marks = new HashMap<>();
    for (ColumnPath column : columns) {
      Field field = Columns.find(table.schema(), column).orElseThrow();
      if (field.isNullable() || !field.getChildren().isEmpty() || marks.containsKey(column)) {
        throw new IllegalArgumentException(
            "The column "
                + column
                + " cannot be in a primary key. Name each column once, and only those that are NOT"
                + " NULL and of a primitive type.");
      }
      String position = Integer.toString(marks.size() + 1);
      marks.put(column, Map.of(PRIMARY_KEY, "true", PRIMARY_KEY + ":position", position));
    }
    return annotate(marks);
  }

  private static boolean isInPrimaryKey(Field field) {
    return field.getMetadata().containsKey(PRIMARY_KEY)
        || field.getChildren().stream().anyMatch(ColumnChanges::isInPrimaryKey);
  }

  private void requireNotPrimaryKey(ColumnPath column) {
    if (Columns.find(table.schema(), column).filter(ColumnChanges::isInPrimaryKey).isPresent()) {
      throw new IllegalArgumentException(
          "The column "
              + column
              + " is in the primary key, so it must stay as it is. Use CREATE OR REPLACE TABLE ..."
              + " AS SELECT.");
    }
  }

  public TableRef allowNulls(List<ColumnPath> columns) {
    columns.forEach(this::requireNotPrimaryKey);
    return alter(
        columns.stream()
            .map(
                column ->
                    new ColumnAlteration.Builder(LanceNames.inIndexCall(column))
                        .nullable(true)
                        .build())
            .toList());
  }

  /** Adds to the field metadata of some columns. */
  public TableRef annotate(Map<ColumnPath, Map<String, String>> metadata) {
    Map<Integer, UpdateMap> updates = new HashMap<>();
    table
        .fieldPaths()
        .forEach(
            (id, path) -> {
              Map<String, String> entries = metadata.get(path);
              if (entries != null) {
                updates.put(id, UpdateMap.builder().updates(entries).replace(false).build());
              }
            });
    return Commit.applying(
            table.ref(), UpdateConfig.builder().fieldMetadataUpdates(updates).build())
        .send();
  }

  private TableRef alter(List<ColumnAlteration> alterations) {
    return LanceCommit.run(table, "alter columns of", dataset -> dataset.alterColumns(alterations));
  }
}
