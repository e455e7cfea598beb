package org.lance.spark.catalog;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.CachedResults;
import org.lance.spark.config.SparkVersion;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.convert.TableProperties;
import org.lance.spark.core.store.commit.Branches;
import org.lance.spark.core.store.commit.NewerFeatures;
import org.lance.spark.core.store.maintenance.AsOf;
import org.lance.spark.core.store.maintenance.History;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.write.WriteTarget;

/** What every catalog does alike with a table whose location it has found. */
public final class CatalogTables {
  static final String BRANCH_PREFIX = "branch_";

  private CatalogTables() {}

  /**
   * Reads a name as {@code <table>.branch_<name>}.
   *
   * @param tables finds a table of the catalog
   */
  public static Optional<TableLocation> branchNamed(
      CatalogPlugin catalog,
      Identifier name,
      Function<Identifier, Optional<TableLocation>> tables) {
    String[] parts = name.namespace();
    if (parts.length == 0 || !name.name().toLowerCase(Locale.ROOT).startsWith(BRANCH_PREFIX)) {
      return Optional.empty();
    }
    // Spark puts the current namespace only before a name of one part.
    CatalogManager session = SparkSession.active().sessionState().catalogManager();
    String[] namespace =
        parts.length > 1
            ? Arrays.copyOf(parts, parts.length - 1)
            : session.currentCatalog().name().equals(catalog.name())
                ? session.currentNamespace()
                : catalog.defaultNamespace();
    Optional<Snapshot> table =
        tables
            .apply(Identifier.of(namespace, parts[parts.length - 1]))
            .flatMap(Snapshot::findLatest);
    if (table.isEmpty()) {
      return Optional.empty();
    }
    try (Snapshot latest = table.get()) {
      return Branches.find(latest, name.name().substring(BRANCH_PREFIX.length()));
    }
  }

  public static Table loadVersion(String name, TableLocation table, AsOf asOf) {
    try (Snapshot past = History.open(table, asOf)) {
      return LanceTable.named(name, past, true);
    }
  }

  public static StagedTable stageReplacement(
      String name, Snapshot present, TableDefinition definition, Map<String, String> declared) {
    if (ExternalTables.pathIn(declared).isPresent()) {
      throw new IllegalArgumentException(
          name + " exists, and is replaced where it is. Leave LOCATION out.");
    }
    NewerFeatures.requireReplaceable(present);
    TableDefinition replacement = TableDeclaration.replacing(present.definition(), definition);
    return new StagedLanceTable(
        WriteTarget.replacing(TableMetadata.of(name, replacement), present.location()));
  }

  public static Table alter(
      CatalogPlugin catalog,
      Identifier table,
      String name,
      Snapshot base,
      List<TableChange> changes) {
    // Spark finds cached rows by the table's columns, so they must go before those change.
    if (SparkVersion.RUNNING.keepsCacheAfterColumnChange()
        && changes.stream().anyMatch(TableChange.ColumnChange.class::isInstance)) {
      SparkSession.active()
          .catalog()
          .uncacheTable(
              Stream.of(List.of(catalog.name()), List.of(table.namespace()), List.of(table.name()))
                  .flatMap(List::stream)
                  .map(ColumnNames::quoted)
                  .collect(joining(".")));
    }
    return TableAlterations.apply(name, base, changes)
        .read(altered -> LanceTable.named(name, altered, false));
  }

  /** Defines a table from a statement, and from the catalog's options for new tables. */
  public static TableDefinition define(
      StructType schema,
      Transform[] partitioning,
      Map<String, String> declared,
      Map<String, String> catalogOptions) {
    Map<String, String> properties = new HashMap<>();
    TableProperties.FIXED_AT_CREATION.stream()
        .filter(catalogOptions::containsKey)
        .forEach(key -> properties.put(key, catalogOptions.get(key)));
    properties.putAll(declared);
    properties.keySet().removeAll(ExternalTables.LOCATION_KEYS);
    return TableDeclaration.define(schema, List.of(partitioning), properties);
  }

  public static IllegalArgumentException isBranch(String name) {
    return new IllegalArgumentException(name + " is a branch. Use ALTER TABLE ... DROP BRANCH.");
  }

  /** Drops what this JVM has cached of a table that has gone. */
  public static void forget(TableLocation table) {
    Caches.invalidate(table.tableId());
    CachedResults.refresh(table);
  }
}
