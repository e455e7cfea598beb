package org.lance.spark.catalog;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.AnalysisContext;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.CachedResults;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.config.Options;
import org.lance.spark.config.SparkSettings;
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

  public static final String PURGE_ON_DROP = "purge_on_drop";

  private CatalogTables() {}

  public static boolean purgesOnDrop(String catalog, Map<String, String> options) {
    return Options.flag(
        SparkSettings.catalogOption(catalog, PURGE_ON_DROP),
        options.getOrDefault(PURGE_ON_DROP, "true"));
  }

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
    String table = parts[parts.length - 1];
    List<TableLocation> readings =
        namespacesOf(catalog, parts)
            .flatMap(namespace -> tables.apply(Identifier.of(namespace, table)).stream())
            .distinct()
            .toList();
    List<TableLocation> branches = new ArrayList<>();
    for (TableLocation reading : readings) {
      try (Snapshot latest = Snapshot.findLatest(reading).orElse(null)) {
        if (latest != null) {
          Branches.find(latest, name.name().substring(BRANCH_PREFIX.length()))
              .ifPresent(branches::add);
        }
      }
    }
    if (readings.size() > 1 && !branches.isEmpty()) {
      throw new IllegalArgumentException(
          "Both the current namespace and the top of "
              + catalog.name()
              + " have a table "
              + table
              + ", so it is unclear whose branch is meant. Put the namespace before its name, or"
              + " for the one at the top, first run USE "
              + catalog.name()
              + ".");
    }
    return branches.stream().findAny();
  }

  /**
   * Returns the namespaces that a branch's table may be in. Spark passes {@code t.branch_b} and
   * {@code catalog.t.branch_b} alike, with no current namespace before them.
   */
  private static Stream<String[]> namespacesOf(CatalogPlugin catalog, String[] parts) {
    String[] stated = Arrays.copyOf(parts, parts.length - 1);
    CatalogManager session = SparkSession.active().sessionState().catalogManager();
    // Inside a view, this has the catalog and the namespace that the view was made in.
    List<String> current = Scala.toJava(AnalysisContext.get().catalogAndNamespace());
    if (current.isEmpty()) {
      current.add(session.currentCatalog().name());
      current.addAll(List.of(session.currentNamespace()));
    }
    if (stated.length > 0) {
      return Stream.<String[]>of(stated);
    }
    return Stream.of(
        stated,
        current.get(0).equals(catalog.name())
            ? current.stream().skip(1).toArray(String[]::new)
            : catalog.defaultNamespace());
  }

  public static Table loadVersion(String name, TableLocation table, AsOf asOf) {
    try (Snapshot past = History.open(table, asOf)) {
      return LanceTable.named(name, past, true);
    }
  }

  public static StagedTable stageReplacement(
      String name, Snapshot present, TableDefinition definition, Optional<TableLocation> chosen) {
    if (chosen.filter(location -> !location.uri().equals(present.location().uri())).isPresent()) {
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
    properties.putAll(ExternalTables.withoutLocation(declared));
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
