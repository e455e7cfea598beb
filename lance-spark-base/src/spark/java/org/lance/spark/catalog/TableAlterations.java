package org.lance.spark.catalog;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toMap;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.backfill.Backfill;
import org.lance.spark.catalyst.CachedResults;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.convert.ArrowSchemas;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.ColumnProperties;
import org.lance.spark.convert.ColumnReferences;
import org.lance.spark.convert.LayoutProperties;
import org.lance.spark.convert.PropertyNames;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.convert.TableProperties;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.column.ColumnRewrite;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.index.IndexRefresh;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.write.ColumnChanges;
import org.lance.spark.write.AutomaticZonemaps;

/**
 * Runs ALTER TABLE. Lance commits one kind of change at a time, so a statement cannot mix kinds.
 */
public final class TableAlterations {
  /** The types that a column can widen through, with every value kept exactly. */
  private static final List<List<DataType>> WIDENINGS =
      List.of(
          List.of(
              DataTypes.ByteType, DataTypes.ShortType, DataTypes.IntegerType, DataTypes.LongType),
          List.of(DataTypes.FloatType, DataTypes.DoubleType));

  private final String tableName;
  private final Snapshot table;
  private final StructType schema;
  private final List<TableChange> changes;

  private TableAlterations(String tableName, Snapshot table, List<TableChange> changes) {
    this.tableName = tableName;
    this.table = table;
    this.schema = SparkSchemas.of(table.schema());
    this.changes = changes;
  }

  /**
   * Commits the changes, then refreshes the zonemaps, since a changed property may ask for new
   * ones. Returns the last version committed.
   */
  public static TableRef apply(String name, Snapshot table, List<TableChange> changes) {
    TableRef altered =
        changes.isEmpty() ? table.ref() : new TableAlterations(name, table, changes).commit();
    if (changes.stream().anyMatch(TableChange.ColumnChange.class::isInstance)) {
      CachedResults.refresh(altered.location());
    }
    return AutomaticZonemaps.refresh(
        TableMetadata.of(name, altered.read(Snapshot::definition)), altered);
  }

  private TableRef commit() {
    if (allAre(TableChange.SetProperty.class) || allAre(TableChange.RemoveProperty.class)) {
      return changeProperties();
    } else if (allAre(TableChange.AddColumn.class)) {
      return add(all(TableChange.AddColumn.class).toList());
    } else if (allAre(TableChange.DeleteColumn.class)) {
      return drop();
    } else if (changes.size() == 1 && changes.get(0) instanceof TableChange.RenameColumn rename) {
      ColumnPath column = pathOf(rename);
      return changeWithReferences(
          columns -> columns.rename(column, rename.newName()),
          references -> references.rename(column, rename.newName()));
    } else if (changes.size() == 1 && changes.get(0) instanceof TableChange.UpdateColumnType type) {
      return widen(pathOf(type), type.newDataType());
    } else if (allAre(TableChange.UpdateColumnComment.class)) {
      return annotate(
          TableChange.UpdateColumnComment.class,
          ArrowSchemas.COMMENT,
          TableChange.UpdateColumnComment::newComment);
    } else if (allAre(TableChange.UpdateColumnDefaultValue.class)) {
      return annotate(
          TableChange.UpdateColumnDefaultValue.class,
          ArrowSchemas.DEFAULT,
          TableChange.UpdateColumnDefaultValue::newDefaultValue);
    } else if (allAre(TableChange.UpdateColumnNullability.class)
        && all(TableChange.UpdateColumnNullability.class)
            .allMatch(TableChange.UpdateColumnNullability::nullable)) {
      return new ColumnChanges(table)
          .allowNulls(all(TableChange.UpdateColumnNullability.class).map(this::pathOf).toList());
    } else {
      throw new UnsupportedOperationException(
          "One statement can add, drop, rename, widen or comment a Lance table's columns, set their"
              + " defaults, let them be NULL, or change its properties. For anything else, use"
              + " CREATE OR REPLACE TABLE ... AS SELECT.");
    }
  }

  /**
   * Sets or unsets properties. A column property is accepted for a column that does not exist yet,
   * and takes effect at ADD COLUMN.
   */
  private TableRef changeProperties() {
    Map<String, String> set =
        TableDeclaration.storable(
            all(TableChange.SetProperty.class)
                .collect(toMap(TableChange.SetProperty::property, TableChange.SetProperty::value)));
    PropertyNames.requireMeaningful(set, schema);
    Set<String> unset =
        all(TableChange.RemoveProperty.class)
            .map(TableChange.RemoveProperty::property)
            .collect(toCollection(HashSet::new));
    for (String key : Stream.concat(set.keySet().stream(), unset.stream()).toList()) {
      if (TableProperties.FIXED_AT_CREATION.contains(key)
          || ColumnProperties.columnOf(key)
              .flatMap(column -> ColumnNames.find(schema, column))
              .isPresent()) {
        throw TableDeclaration.fixedAtCreation(key);
      }
    }
    LayoutProperties.requireValid(set, table.schema(), table.definition().fileFormat());
    LayoutProperties.complete(table.properties(), set, unset, schema);
    // Called only to validate the list of columns.
    TableProperties.zonemapColumns(set, table.schema(), schema);
    return Commit.changingProperties(table.ref(), set, unset).send();
  }

  private <T extends TableChange.ColumnChange> TableRef annotate(
      Class<T> kind, String key, Function<T, String> value) {
    return new ColumnChanges(table)
        .annotate(
            all(kind)
                .collect(
                    toMap(
                        this::pathOf,
                        change -> Map.of(key, requireNonNullElse(value.apply(change), "")))));
  }

  /** The rows that exist get the DEFAULT, as they do in Spark's other tables. */
  private TableRef add(List<TableChange.AddColumn> added) {
    List<Field> columns = added.stream().map(this::newColumn).toList();
    TableMetadata.of(tableName, table.definition()).requireAddable(columns);
    if (added.stream().allMatch(column -> column.defaultValue() == null)
        || table.fragments().isEmpty()) {
      return new ColumnChanges(table).add(columns);
    }
    Dataset<Row> rows = SparkJobs.active().read(table.location(), Map.of());
    Stream<Column> values =
        columns.stream()
            .map(
                column ->
                    functions
                        .expr(column.getMetadata().getOrDefault(ArrowSchemas.DEFAULT, "NULL"))
                        .cast(SparkSchemas.of(new Schema(List.of(column))).fields()[0].dataType())
                        .as(column.getName()));
    Backfill.run(
        tableName,
        table,
        columns,
        ColumnRewrite.Kind.ADD_TO_ALL,
        rows.select(
            Stream.concat(values, Stream.of(rows.metadataColumn(Columns.ROW_ADDRESS)))
                .toArray(Column[]::new)));
    try (Snapshot filled = Snapshot.latest(table.location())) {
      return filled.ref();
    }
  }

  private TableRef widen(ColumnPath column, DataType type) {
    DataType old =
        ColumnNames.resolve(SparkSchemas.declared(table.schema()), column.names())
            .orElseThrow()
            .type();
    if (old.equals(type)) {
      return table.ref();
    }
    if (column.isNested()
        || WIDENINGS.stream()
            .noneMatch(types -> types.contains(old) && types.indexOf(old) < types.indexOf(type))) {
      throw new UnsupportedOperationException(
          "Cannot change "
              + column
              + " from "
              + old.sql()
              + " to "
              + type.sql()
              + ". A top-level integer can become a wider one, and FLOAT can become DOUBLE. For any"
              + " other type, use CREATE OR REPLACE TABLE ... AS SELECT.");
    }
    return new IndexRefresh(SparkJobs.active().indexBuilder())
        .around(
            table,
            column,
            () ->
                new ColumnChanges(table).widen(column, ArrowSchemas.leafType(type).orElseThrow()));
  }

  private Field newColumn(TableChange.AddColumn added) {
    String name = String.join(".", added.fieldNames());
    if (added.fieldNames().length > 1 || !added.isNullable() || added.position() != null) {
      throw new UnsupportedOperationException(
          "Cannot add "
              + name
              + " in this way. A new column of a Lance table is top-level, comes last, and may be"
              + " NULL.");
    }
    StructField column = DataTypes.createStructField(name, added.dataType(), true);
    if (added.defaultValue() != null) {
      column = column.withCurrentDefaultValue(added.defaultValue().getSql());
    }
    TableDefinition definition = table.definition();
    return ArrowSchemas.column(
        added.comment() == null ? column : column.withComment(added.comment()),
        definition.properties(),
        definition.fileFormat());
  }

  private TableRef drop() {
    List<ColumnPath> columns =
        all(TableChange.DeleteColumn.class)
            .filter(
                column ->
                    !column.ifExists()
                        || ColumnNames.resolve(schema, List.of(column.fieldNames())).isPresent())
            .map(this::pathOf)
            .toList();
    return columns.isEmpty()
        ? table.ref()
        : changeWithReferences(
            changed -> changed.drop(columns), references -> columns.forEach(references::drop));
  }

  /**
   * Changes columns, and then the properties that name them, which takes a second commit. Until
   * that lands, such a property names a missing column, and reads and writes ignore it with a
   * warning.
   */
  private TableRef changeWithReferences(
      Function<ColumnChanges, TableRef> changeColumns, Consumer<ColumnReferences> editProperties) {
    Map<String, String> before = table.properties();
    ColumnReferences references =
        new ColumnReferences(TableMetadata.of(tableName, table.definition()));
    // Edits the properties before anything is committed, since the edit may reject the change.
    editProperties.accept(references);
    Map<String, String> set = new HashMap<>(references.properties());
    set.entrySet().removeAll(before.entrySet());
    Set<String> unset = new HashSet<>(before.keySet());
    unset.removeAll(references.properties().keySet());

    TableRef changed = changeColumns.apply(new ColumnChanges(table));
    return set.isEmpty() && unset.isEmpty()
        ? changed
        : Commit.changingProperties(changed, set, unset).send();
  }

  private ColumnPath pathOf(TableChange.ColumnChange change) {
    return ColumnNames.resolve(schema, List.of(change.fieldNames()))
        .filter(column -> column.path().names().stream().allMatch(LanceNames::isQuotable))
        .orElseThrow(
            () ->
                new UnsupportedOperationException(
                    "Cannot alter "
                        + String.join(".", change.fieldNames())
                        + ". Lance alters columns and the fields of structs, but nothing inside an"
                        + " ARRAY or a MAP."))
        .path();
  }

  private boolean allAre(Class<? extends TableChange> kind) {
    return changes.stream().allMatch(kind::isInstance);
  }

  private <T extends TableChange> Stream<T> all(Class<T> kind) {
    return changes.stream().filter(kind::isInstance).map(kind::cast);
  }
}
