package org.lance.spark.convert;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.config.Options;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.index.ZonemapRefresh;
import org.lance.spark.core.store.schema.TableDefinition;

/**
 * The names of the table properties that the connector acts on, and their parsers. Each parser
 * refuses a bad value. For those about one column, see {@link ColumnProperties}.
 */
public final class TableProperties {
  public static final String PARTITION_COLUMNS = "lance.partition.columns";
  public static final String PARTITION_SPEC = "lance.partition.spec";
  public static final String SORT_COLUMNS = "lance.sort.columns";
  public static final String ZONEMAP_COLUMNS = "lance.zonemap.columns";
  public static final String FILE_VERSION = "file_format_version";
  public static final String STABLE_ROW_IDS = "enable_stable_row_ids";

  /** The properties that hold a table's partitioning between them. */
  public static final Set<String> PARTITIONING = Set.of(PARTITION_COLUMNS, PARTITION_SPEC);

  /** The properties that choose how files are stored, and so cannot change later. */
  public static final Set<String> FIXED_AT_CREATION = Set.of(FILE_VERSION, STABLE_ROW_IDS);

  /** The properties whose value is a list of columns, separated by commas. */
  static final List<String> COLUMN_LISTS = List.of(PARTITION_COLUMNS, ZONEMAP_COLUMNS);

  static final List<String> NAMES =
      List.of(
          PARTITION_COLUMNS,
          PARTITION_SPEC,
          SORT_COLUMNS,
          ZONEMAP_COLUMNS,
          FILE_VERSION,
          STABLE_ROW_IDS);

  private TableProperties() {}

  public static boolean isKnown(String key) {
    return NAMES.contains(key) || ColumnProperties.columnOf(key).isPresent();
  }

  /**
   * Returns the stored properties, and those that it takes to declare the same table again. A
   * DataFrame's metadata or another program can shape a table without storing a property.
   */
  public static Map<String, String> inEffect(TableDefinition table) {
    Map<String, String> implied = new HashMap<>();
    table.schema().getFields().forEach(field -> implied.putAll(ColumnProperties.of(field)));
    String format = table.fileFormat();
    if (TableDefinition.WRITABLE_FORMATS.contains(format)
        && !format.equals(TableDefinition.DEFAULT_FORMAT)
        && !TableDefinition.hasMap(table.schema().getFields())) {
      implied.put(FILE_VERSION, format);
    }
    if (table.stableRowIds()) {
      implied.put(STABLE_ROW_IDS, "true");
    }
    for (String stored : table.properties().keySet()) {
      implied.keySet().removeIf(key -> ColumnNames.same(key, stored));
    }
    implied.putAll(table.properties());
    return implied;
  }

  /** Returns the options of a write that are table properties. Rejects a misspelt one. */
  public static Map<String, String> among(CaseInsensitiveStringMap options, StructType schema) {
    Map<String, String> given = new HashMap<>();
    if (new WriteOptions(options).usesLargeTypes()) {
      given.putAll(ColumnProperties.largeTypes(schema));
    }
    options
        .asCaseSensitiveMap()
        .forEach(
            (key, value) -> given.put(isKnown(key) ? key : key.toLowerCase(Locale.ROOT), value));
    PropertyNames.requireMeaningful(given, schema);
    given.keySet().removeIf(key -> !isKnown(key) && !PropertyNames.isHint(key));
    return given;
  }

  /**
   * Returns the columns in {@link #ZONEMAP_COLUMNS}, as the schema spells them. Rejects a column
   * whose type a zonemap cannot prune.
   */
  public static List<ColumnPath> zonemapColumns(
      Map<String, String> properties, Schema stored, StructType schema) {
    List<ColumnPath> columns = new ArrayList<>();
    for (String name : entries(properties, ZONEMAP_COLUMNS)) {
      ColumnNames.Resolved column =
          ColumnNames.resolve(schema, List.of(name.split("\\.", -1)))
              .orElseThrow(() -> ColumnNames.unknown(name, "for " + ZONEMAP_COLUMNS, schema));
      if (!ZonemapRefresh.prunes(stored, column.path())) {
        throw new IllegalArgumentException(
            ZONEMAP_COLUMNS
                + " names "
                + name
                + " of type "
                + column.type().sql()
                + ", but zonemaps prune only integers, floats, strings, booleans, dates and"
                + " timestamps. Leave it out.");
      }
      columns.add(column.path());
    }
    return columns;
  }

  /** Returns the file format that the properties ask for, or else the one that the schema needs. */
  public static String fileFormat(Map<String, String> properties, StructType schema) {
    boolean hasMap = schema.existsRecursively(type -> type instanceof MapType);
    String needed = hasMap ? TableDefinition.FORMAT_WITH_MAPS : TableDefinition.DEFAULT_FORMAT;
    String version =
        Optional.ofNullable(properties.get(FILE_VERSION))
            .map(String::strip)
            .filter(name -> !name.equalsIgnoreCase("stable"))
            .orElse(needed);
    if (!TableDefinition.WRITABLE_FORMATS.contains(version)) {
      throw Options.invalid(
          FILE_VERSION,
          version,
          "one of " + String.join(", ", TableDefinition.WRITABLE_FORMATS) + " or stable");
    }
    if (hasMap && !version.equals(needed)) {
      throw new IllegalArgumentException(
          "A MAP column needs "
              + FILE_VERSION
              + " "
              + needed
              + ", but "
              + version
              + " was asked for.");
    }
    return version;
  }

  public static boolean stableRowIds(Map<String, String> properties) {
    return Options.flag(STABLE_ROW_IDS, properties.getOrDefault(STABLE_ROW_IDS, "false"));
  }

  /** Splits one of the {@link #COLUMN_LISTS}. Entries are trimmed, and empty ones dropped. */
  static List<String> entries(Map<String, String> properties, String key) {
    return split(properties.getOrDefault(key, ""));
  }

  static String join(List<String> entries) {
    return String.join(",", entries);
  }

  /** Whether a column name can be stored in a comma-separated list and read back unchanged. */
  static boolean canList(String name) {
    return split(name).equals(List.of(name));
  }

  private static List<String> split(String list) {
    return Arrays.stream(list.split(",", -1))
        .map(String::strip)
        .filter(name -> !name.isEmpty())
        .toList();
  }
}
