package org.lance.spark.convert;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.partition.TableLayout;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.write.LabelledFiles;

/** Reads and writes the properties that store a table's {@link TableLayout}. */
public final class LayoutProperties {
  /** A comma, unless it is that of {@code bucket(16, c)}. */
  private static final Pattern SEPARATOR =
      Pattern.compile("(?i)(?<!(?:^|,)\\s{0,9}bucket\\s{0,9}\\(\\s{0,9}-?\\d{1,10}\\s{0,9}),");

  private static final Pattern TRANSFORM =
      Pattern.compile(
          "(?is)(bucket\\s*\\(\\s*-?\\d{1,9}\\s*,|(?:year|month|day|hour)s\\s*\\()\\s*(.+?)\\s*\\)");

  private static final Pattern SORT_KEY =
      Pattern.compile("(?is)(.+?)(?:\\s+(ASC|DESC))?(?:\\s+NULLS\\s+(FIRST|LAST))?");

  // Each is part of a data file's name, which may have 255 bytes.
  private static final int MAX_SORT_COLUMNS = 12;
  private static final int MAX_BUCKETED = 4;

  private LayoutProperties() {}

  /**
   * Returns the partitioning. {@link TableProperties#PARTITION_COLUMNS} decides the plain columns,
   * and {@link TableProperties#PARTITION_SPEC} the transforms, and the order of both.
   */
  public static PartitionSpec partitionSpec(Map<String, String> properties, StructType schema) {
    PartitionSpec plain =
        PartitionSpecs.of(
            TableProperties.entries(properties, TableProperties.PARTITION_COLUMNS).stream()
                .map(LayoutProperties::identity)
                .toList(),
            schema);
    PartitionSpec listed =
        PartitionSpecs.of(
            specEntries(properties).stream().map(entry -> transformOf(entry, schema)).toList(),
            schema);
    boolean listsPlainColumns = properties.containsKey(TableProperties.PARTITION_COLUMNS);
    return new PartitionSpec(
        Stream.concat(
                listed.fields().stream()
                    .filter(
                        field ->
                            !field.isIdentity()
                                || !listsPlainColumns
                                || plain.fields().contains(field)),
                plain.fields().stream())
            .distinct()
            .toList());
  }

  /** Returns the properties that store a partitioning. */
  public static Map<String, String> of(PartitionSpec spec) {
    Map<String, String> properties = new HashMap<>();
    List<String> plain = spec.retaining(PartitionSpec.Field::isIdentity).sourceColumns();
    if (!plain.isEmpty()) {
      properties.put(TableProperties.PARTITION_COLUMNS, TableProperties.join(plain));
    }
    if (spec.hasTransforms()) {
      properties.put(
          TableProperties.PARTITION_SPEC,
          TableProperties.join(spec.fields().stream().map(Object::toString).toList()));
    }
    return properties;
  }

  /** Adds to a change of either partition property what keeps the other in step. */
  public static void complete(
      Map<String, String> stored, Map<String, String> set, Set<String> unset, StructType schema) {
    boolean setsColumns = set.containsKey(TableProperties.PARTITION_COLUMNS);
    Map<String, String> given = new HashMap<>(set);
    if (!set.containsKey(TableProperties.PARTITION_SPEC)) {
      if (!setsColumns && !unset.contains(TableProperties.PARTITION_COLUMNS)) {
        return;
      }
      given.putIfAbsent(TableProperties.PARTITION_COLUMNS, "");
      if (!unset.contains(TableProperties.PARTITION_SPEC)) {
        given.put(
            TableProperties.PARTITION_SPEC,
            stored.getOrDefault(TableProperties.PARTITION_SPEC, ""));
      }
    }
    Map<String, String> next = of(partitionSpec(given, schema));
    for (String key : TableProperties.PARTITIONING) {
      if (next.containsKey(key) || set.containsKey(key)) {
        set.put(key, next.getOrDefault(key, ""));
      } else if (stored.containsKey(key)) {
        unset.add(key);
      }
    }
  }

  public static List<SortKey> sortOrder(Map<String, String> properties, StructType schema) {
    Map<String, SortKey> order = new LinkedHashMap<>();
    for (String entry : TableProperties.entries(properties, TableProperties.SORT_COLUMNS)) {
      Matcher parts = SORT_KEY.matcher(entry);
      boolean isParsed = ColumnNames.find(schema, entry).isEmpty() && parts.matches();
      String name = isParsed ? parts.group(1) : entry;
      StructField column =
          ColumnNames.find(schema, name)
              .orElseThrow(
                  () -> ColumnNames.unknown(name, "for " + TableProperties.SORT_COLUMNS, schema));
      requireSortable(column);
      boolean ascending = !isParsed || !"DESC".equalsIgnoreCase(parts.group(2));
      boolean nullsFirst =
          (isParsed && parts.group(3) != null)
              ? parts.group(3).equalsIgnoreCase("FIRST")
              : ascending;
      order.putIfAbsent(column.name(), new SortKey(column.name(), ascending, nullsFirst));
    }
    return List.copyOf(order.values());
  }

  /** Rejects a layout that the table's columns cannot have. */
  public static void requireValid(
      Map<String, String> properties, Schema stored, String fileFormat) {
    StructType schema = SparkSchemas.of(stored);
    TableLayout layout =
        new TableLayout(partitionSpec(properties, schema), sortOrder(properties, schema));
    if (layout.needsLabels()) {
      LabelledFiles.requireSupported(stored.getFields(), fileFormat);
    }
    if (layout.order().size() > MAX_SORT_COLUMNS
        || layout.spec().retaining(PartitionSpec.Field::isBucket).fields().size() > MAX_BUCKETED) {
      throw new IllegalArgumentException(
          "A table has at most "
              + MAX_SORT_COLUMNS
              + " sort columns, and "
              + MAX_BUCKETED
              + " bucketed ones. Leave some out.");
    }
    Stream.concat(
            layout.spec().sourceColumns().stream(), layout.order().stream().map(SortKey::column))
        .filter(column -> Columns.isBlob(stored.findField(column)))
        .forEach(
            blob -> {
              throw new IllegalArgumentException(
                  "Cannot partition or sort by the blob column " + blob + ". Choose another.");
            });
  }

  private static List<String> specEntries(Map<String, String> properties) {
    return SEPARATOR
        .splitAsStream(properties.getOrDefault(TableProperties.PARTITION_SPEC, ""))
        .map(String::strip)
        .filter(entry -> !entry.isEmpty())
        .toList();
  }

  private static Transform transformOf(String entry, StructType schema) {
    Matcher call = TRANSFORM.matcher(entry);
    if (ColumnNames.find(schema, entry).isPresent() || !call.matches()) {
      return identity(entry);
    }
    String column = ColumnNames.quoted(call.group(2));
    String count = call.group(1).replaceAll("[^-\\d]", "");
    return count.isEmpty()
        ? Expressions.apply(call.group(1).replaceAll("\\W", ""), Expressions.column(column))
        : Expressions.bucket(Integer.parseInt(count), column);
  }

  private static Transform identity(String column) {
    return Expressions.identity(ColumnNames.quoted(column));
  }

  private static void requireSortable(StructField column) {
    DataType type = column.dataType();
    if (!(type instanceof AtomicType)
        || !RowOrdering.isOrderable(type)
        || (type instanceof StringType && !type.equals(DataTypes.StringType))) {
      throw new IllegalArgumentException(
          TableProperties.SORT_COLUMNS
              + " names "
              + column.name()
              + " of type "
              + type.sql()
              + ", but takes no nested type and no collated string. Leave it out.");
    }
  }
}
