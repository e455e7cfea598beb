package org.lance.spark.convert;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.partition.TableLayout;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.SortKey;

/**
 * Edits the table properties that name columns, so that they follow a column that is renamed or
 * dropped.
 */
public final class ColumnReferences {
  private final Map<String, String> properties;
  private TableLayout layout;

  public ColumnReferences(TableMetadata table) {
    this.properties = new HashMap<>(table.definition().properties());
    this.layout = table.layout();
  }

  /** The table's properties after the edits so far. */
  public Map<String, String> properties() {
    return properties;
  }

  public void rename(ColumnPath column, String name) {
    List<String> names = new ArrayList<>(column.names());
    names.set(names.size() - 1, name);
    String renamed = String.join(".", names);
    for (String key : TableProperties.COLUMN_LISTS) {
      if (listed(key).anyMatch(entry -> isOrIsInside(entry, column))) {
        requireListable(key, column.toString(), name);
      }
      list(
          key,
          listed(key)
              .map(
                  entry ->
                      isOrIsInside(entry, column)
                          ? renamed + entry.substring(column.toString().length())
                          : entry));
    }
    if (!column.isNested()) {
      renameInLayout(column.root(), name);
    }
    keysAbout(column)
        .forEach(
            key ->
                properties.put(
                    renamed + key.substring(column.toString().length()), properties.remove(key)));
  }

  private void renameInLayout(String old, String name) {
    UnaryOperator<String> renamed = column -> column.equals(old) ? name : column;
    if (layout.spec().hasTransforms() && layout.spec().sourceColumns().contains(old)) {
      requireListable(TableProperties.PARTITION_SPEC, old, name);
      properties.putAll(
          LayoutProperties.of(
              new PartitionSpec(
                  layout.spec().fields().stream()
                      .map(
                          field ->
                              new PartitionSpec.Field(
                                  renamed.apply(field.column()), field.transform()))
                      .toList())));
    }
    if (sortsBy(old)) {
      requireListable(TableProperties.SORT_COLUMNS, old, name);
      list(
          TableProperties.SORT_COLUMNS,
          layout.order().stream().map(key -> renamed.apply(key.column()) + key.direction()));
    }
  }

  private boolean sortsBy(String column) {
    return layout.order().stream().map(SortKey::column).anyMatch(column::equals);
  }

  private static void requireListable(String key, String column, String name) {
    if (!TableProperties.canList(name)) {
      throw new IllegalArgumentException(
          key
              + " lists "
              + column
              + ", and cannot list '"
              + name
              + "'. Choose a name with no comma.");
    }
  }

  public void drop(ColumnPath column) {
    boolean isPlainKey =
        listed(TableProperties.PARTITION_COLUMNS).anyMatch(entry -> isOrIsInside(entry, column));
    if (isPlainKey || layout.spec().sourceColumns().contains(column.toString())) {
      throw new IllegalArgumentException(
          "The table is partitioned by "
              + column
              + ". Take it out of "
              + (isPlainKey ? TableProperties.PARTITION_COLUMNS : TableProperties.PARTITION_SPEC)
              + " before you drop it.");
    }
    if (sortsBy(column.toString())) {
      // The rows are in no order by the columns that came after it.
      layout =
          new TableLayout(
              layout.spec(),
              layout.order().stream()
                  .takeWhile(key -> !key.column().equals(column.toString()))
                  .toList());
      list(TableProperties.SORT_COLUMNS, layout.order().stream().map(Object::toString));
    }
    list(
        TableProperties.ZONEMAP_COLUMNS,
        listed(TableProperties.ZONEMAP_COLUMNS).filter(entry -> !isOrIsInside(entry, column)));
    keysAbout(column).forEach(properties::remove);
  }

  private Stream<String> listed(String key) {
    return TableProperties.entries(properties, key).stream();
  }

  private void list(String key, Stream<String> entries) {
    List<String> next = entries.toList();
    if (!next.equals(listed(key).toList())) {
      properties.compute(key, (same, old) -> next.isEmpty() ? null : TableProperties.join(next));
    }
  }

  private List<String> keysAbout(ColumnPath column) {
    return properties.keySet().stream()
        .filter(
            key ->
                ColumnProperties.columnOf(key)
                    .filter(name -> ColumnNames.same(name, column.toString()))
                    .isPresent())
        .toList();
  }

  private static boolean isOrIsInside(String entry, ColumnPath column) {
    String prefix = column + ".";
    return entry.length() + 1 >= prefix.length()
        && ColumnNames.same((entry + ".").substring(0, prefix.length()), prefix);
  }
}
