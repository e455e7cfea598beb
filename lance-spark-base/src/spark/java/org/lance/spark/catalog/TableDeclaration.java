package org.lance.spark.catalog;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.config.Credentials;
import org.lance.spark.convert.ArrowSchemas;
import org.lance.spark.convert.ColumnProperties;
import org.lance.spark.convert.LayoutProperties;
import org.lance.spark.convert.PartitionSpecs;
import org.lance.spark.convert.PropertyNames;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.convert.TableProperties;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.write.ExternalMark;

/** Validates a user's declaration of a table, and converts it to a {@link TableDefinition}. */
public final class TableDeclaration {

  /** Properties that Spark adds by itself. They say nothing about the table, and are not stored. */
  private static final Set<String> ADDED_BY_SPARK =
      Set.of(TableCatalog.PROP_PROVIDER, TableCatalog.PROP_OWNER, "table_type");

  private TableDeclaration() {}

  public static TableDefinition define(
      StructType schema, List<Transform> partitioning, Map<String, String> declared) {
    String provider = declared.getOrDefault(TableCatalog.PROP_PROVIDER, "lance");
    if (!provider.equalsIgnoreCase("lance")) {
      throw new IllegalArgumentException(
          "A Lance catalog holds only Lance tables. Write USING lance, not " + provider + ".");
    }
    Map<String, String> properties = storable(declared);
    PropertyNames.requireMeaningful(properties, schema);
    return build(schema, partitioning, properties);
  }

  /** Defines a table whose properties are stored already, or have been checked. */
  static TableDefinition build(
      StructType schema, List<Transform> partitioning, Map<String, String> checked) {
    Map<String, String> properties = new HashMap<>(checked);
    String fileFormat = TableProperties.fileFormat(properties, schema);
    Schema stored = ArrowSchemas.of(schema, properties, fileFormat);
    StructType storedSchema = SparkSchemas.of(stored);
    PartitionSpec spec = partitionSpec(storedSchema, partitioning, properties);
    properties.remove(TableProperties.PARTITION_SPEC);
    properties.putAll(LayoutProperties.of(spec));
    LayoutProperties.requireValid(properties, stored, fileFormat);
    // Called only to validate the list of columns.
    TableProperties.zonemapColumns(properties, stored, storedSchema);
    return new TableDefinition(
        stored, properties, fileFormat, TableProperties.stableRowIds(properties));
  }

  /**
   * Returns {@code next}, keeping from {@code present} the two things that a replacement cannot
   * change: whether row ids are stable, and the external mark.
   */
  public static TableDefinition replacing(TableDefinition present, TableDefinition next) {
    if (next.properties().containsKey(TableProperties.STABLE_ROW_IDS)
        && next.stableRowIds() != present.stableRowIds()) {
      throw fixedAtCreation(TableProperties.STABLE_ROW_IDS);
    }
    Map<String, String> properties = new HashMap<>(next.properties());
    present
        .properties()
        .forEach(
            (key, value) -> {
              if (key.equals(TableProperties.STABLE_ROW_IDS) || key.equals(ExternalMark.KEY)) {
                properties.put(key, value);
              }
            });
    return new TableDefinition(
        next.schema(), properties, next.fileFormat(), present.stableRowIds());
  }

  /** Returns a table that is about to be made, with the properties among its write's options. */
  static TableDefinition withOptions(TableMetadata staged, Map<String, String> given) {
    Map<String, String> properties = new HashMap<>(staged.definition().properties());
    properties.putAll(given);
    return build(
        SparkSchemas.declared(staged.definition().schema()),
        List.of(PartitionSpecs.toTransforms(staged.partitionSpec())),
        properties);
  }

  /**
   * Rejects the properties among a write's options that contradict a table that the write does not
   * define. A job may well pass the same ones each time, of which only the first makes the table.
   */
  static void requireAgreement(TableMetadata table, Map<String, String> given) {
    ColumnProperties.requireApplicable(given, table.schema());
    requirePartitioning(table, List.of(), given);
    List<SortKey> order = LayoutProperties.sortOrder(given, table.schema());
    if (!order.isEmpty() && !order.equals(table.layout().order())) {
      throw new IllegalArgumentException(
          "The table "
              + table.name()
              + " is sorted by "
              + table.layout().order()
              + ", not by "
              + order
              + ". Leave the option out, or change the property with ALTER TABLE.");
    }
    TableDefinition stored = table.definition();
    Map<String, String> actual = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    actual.putAll(TableProperties.inEffect(stored.withProperties(Map.of())));
    actual.put(TableProperties.FILE_VERSION, stored.fileFormat());
    given.forEach(
        (key, value) -> {
          boolean matters =
              ColumnProperties.decidesType(key) || TableProperties.FIXED_AT_CREATION.contains(key);
          if (matters
              && !value.strip().equalsIgnoreCase("stable")
              && !value.strip().equalsIgnoreCase(actual.getOrDefault(key, "false"))) {
            throw new IllegalArgumentException(
                "The option "
                    + key
                    + " is "
                    + value
                    + ", but "
                    + table.name()
                    + " was made "
                    + (actual.containsKey(key) ? "with " + actual.get(key) : "without it")
                    + ". Leave the option out, or make the table again.");
          }
        });
  }

  /** Rejects a write that asks for another partitioning than its table has. */
  static void requirePartitioning(
      TableMetadata table, List<Transform> partitioning, Map<String, String> declared) {
    PartitionSpec requested = partitionSpec(table.schema(), partitioning, declared);
    PartitionSpec stored = table.partitionSpec();
    if (requested.isPartitioned() && !requested.equals(stored)) {
      throw new IllegalArgumentException(
          "The table "
              + table.name()
              + " is partitioned by "
              + stored
              + ", not by "
              + requested
              + ". Leave the partitioning out, or replace the whole table.");
    }
  }

  /** Returns the declared properties that should be stored. Rejects a location or a credential. */
  static Map<String, String> storable(Map<String, String> declared) {
    Map<String, String> properties = new HashMap<>();
    declared.forEach(
        (key, value) -> {
          // Spark passes each entry of OPTIONS twice, once with this prefix.
          String name =
              key.startsWith(TableCatalog.OPTION_PREFIX)
                  ? key.substring(TableCatalog.OPTION_PREFIX.length())
                  : key;
          if (name.equals(TableCatalog.PROP_LOCATION)
              || name.equals(TableCatalog.PROP_EXTERNAL)
              || name.equals("path")) {
            throw new IllegalArgumentException(
                "Only CREATE TABLE takes a location for its files, in a LOCATION clause. Leave "
                    + name
                    + " out.");
          }
          if (Credentials.isCredential(name) && !TableProperties.isKnown(name)) {
            throw new IllegalArgumentException(
                "The property "
                    + name
                    + " looks like a credential, and anyone who can read a table can read its"
                    + " properties. Give it to the catalog as storage.<name>.");
          }
          if (!ADDED_BY_SPARK.contains(name)) {
            properties.put(name, value);
          }
        });
    return properties;
  }

  /** Returns the partitioning that a clause or a property declares. If both do, they must agree. */
  static PartitionSpec partitionSpec(
      StructType schema, List<Transform> partitioning, Map<String, String> properties) {
    PartitionSpec byProperty = LayoutProperties.partitionSpec(properties, schema);
    PartitionSpec byClause = PartitionSpecs.of(partitioning, schema);
    // SHOW CREATE TABLE puts a bucket last in the clause, wherever the property has it.
    if (byProperty.hasTransforms()
        && Set.copyOf(byClause.fields()).equals(Set.copyOf(byProperty.fields()))) {
      return byProperty;
    }
    if (byClause.isPartitioned() && byProperty.isPartitioned() && !byClause.equals(byProperty)) {
      throw new IllegalArgumentException(
          "The table is partitioned by "
              + byClause
              + ", but "
              + (byProperty.hasTransforms()
                  ? TableProperties.PARTITION_SPEC
                  : TableProperties.PARTITION_COLUMNS)
              + " says "
              + byProperty
              + ". Give only one of the two.");
    }
    return byClause.isPartitioned() ? byClause : byProperty;
  }

  static IllegalArgumentException fixedAtCreation(String key) {
    return new IllegalArgumentException(
        key
            + " is fixed when a table is made. Copy the table with CREATE TABLE ... AS SELECT to"
            + " change it.");
  }
}
