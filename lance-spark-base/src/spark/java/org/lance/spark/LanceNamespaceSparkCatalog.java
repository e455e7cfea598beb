package org.lance.spark;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.StagingTableCatalog;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.catalog.DirectoryNamespaces;
import org.lance.spark.catalog.LanceTable;
import org.lance.spark.catalog.PendingTable;
import org.lance.spark.catalog.TableDeclaration;
import org.lance.spark.core.store.Commits;
import org.lance.spark.core.store.Options;
import org.lance.spark.core.store.Snapshot;
import org.lance.spark.core.store.TableDefinition;
import org.lance.spark.core.store.TableLocation;
import org.lance.spark.write.WriteTarget;

/** A catalog of Lance tables in a folder. A name with a slash in it is the path of a table. */
public final class LanceNamespaceSparkCatalog extends DirectoryNamespaces
    implements StagingTableCatalog {
  private final Map<String, String> defaultProperties = new HashMap<>();

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    super.initialize(name, options);
    Stream.of(TableDeclaration.FILE_VERSION, TableDeclaration.STABLE_ROW_IDS)
        .filter(options::containsKey)
        .forEach(key -> defaultProperties.put(key, options.get(key)));
  }

  @Override
  public Identifier[] listTables(String[] namespace) throws NoSuchNamespaceException {
    return directory().listTables(existing(namespace)).stream()
        .map(table -> Identifier.of(namespace, table))
        .toArray(Identifier[]::new);
  }

  @Override
  public Table loadTable(Identifier table) throws NoSuchTableException {
    try (Snapshot latest = open(table).orElseThrow(() -> new NoSuchTableException(table))) {
      return LanceTable.named(nameOf(table), latest, OptionalLong.empty());
    }
  }

  @Override
  public Table loadTable(Identifier table, String version) throws NoSuchTableException {
    OptionalLong number = OptionalLong.of(Options.positiveLong("VERSION AS OF", version));
    try (Snapshot past =
        Snapshot.open(locate(table).orElseThrow(() -> new NoSuchTableException(table)), number)) {
      return LanceTable.named(nameOf(table), past, number);
    }
  }

  @Override
  public Table loadTable(Identifier table, long timestamp) {
    throw new UnsupportedOperationException("TIMESTAMP AS OF is not supported. Use VERSION AS OF.");
  }

  @Override
  public boolean tableExists(Identifier table) {
    return locate(table).filter(Snapshot::exists).isPresent();
  }

  @Override
  public Table createTable(
      Identifier table, StructType schema, Transform[] partitioning, Map<String, String> properties)
      throws TableAlreadyExistsException, NoSuchNamespaceException {
    stageCreate(table, schema, partitioning, properties).commitStagedChanges();
    try (Snapshot created = open(table).orElseThrow()) {
      return LanceTable.named(nameOf(table), created, OptionalLong.empty());
    }
  }

  @Override
  public StagedTable stageCreate(
      Identifier table, StructType schema, Transform[] partitioning, Map<String, String> properties)
      throws TableAlreadyExistsException, NoSuchNamespaceException {
    if (tableExists(table)) {
      throw new TableAlreadyExistsException(table);
    }
    return stageNew(table, define(schema, partitioning, properties));
  }

  @Override
  public StagedTable stageReplace(
      Identifier table, StructType schema, Transform[] partitioning, Map<String, String> properties)
      throws NoSuchTableException, NoSuchNamespaceException {
    if (!tableExists(table)) {
      throw new NoSuchTableException(table);
    }
    return stageCreateOrReplace(table, schema, partitioning, properties);
  }

  @Override
  public StagedTable stageCreateOrReplace(
      Identifier table, StructType schema, Transform[] partitioning, Map<String, String> properties)
      throws NoSuchNamespaceException {
    TableDefinition definition = define(schema, partitioning, properties);
    Optional<Snapshot> existing = open(table);
    if (existing.isEmpty()) {
      return stageNew(table, definition);
    }
    try (Snapshot present = existing.get()) {
      return new PendingTable(
          WriteTarget.replacing(
              nameOf(table),
              present.id().location(),
              TableDeclaration.replacing(present.definition(), definition)),
          () -> {});
    }
  }

  @Override
  public Table alterTable(Identifier table, TableChange... changes) throws NoSuchTableException {
    Map<String, String> set = new HashMap<>();
    Set<String> unset = new HashSet<>();
    for (TableChange change : changes) {
      if (change instanceof TableChange.SetProperty property) {
        set.put(property.property(), property.value());
      } else if (change instanceof TableChange.RemoveProperty property) {
        unset.add(property.property());
      } else {
        throw new UnsupportedOperationException(
            "Only the properties of a Lance table can be altered. To change its columns, use CREATE"
                + " OR REPLACE TABLE ... AS SELECT.");
      }
    }
    TableDeclaration.alter(
        nameOf(table),
        locate(table).orElseThrow(() -> new NoSuchTableException(table)),
        set,
        unset);
    return loadTable(table);
  }

  /** Deletes the table's files, with every version. */
  @Override
  public boolean dropTable(Identifier table) {
    Optional<TableLocation> location =
        locate(table).filter(place -> !isPath(table) || Snapshot.exists(place));
    if (location.isPresent() && isPath(table)) {
      Commits.drop(location.get());
    } else if (location.isPresent()) {
      directory().drop(idOf(table));
    }
    return location.isPresent();
  }

  @Override
  public boolean purgeTable(Identifier table) {
    return dropTable(table);
  }

  @Override
  public void renameTable(Identifier from, Identifier to) {
    throw new UnsupportedOperationException(
        "A Lance directory cannot rename a table. Copy it with CREATE TABLE ... AS SELECT, and drop"
            + " the old one.");
  }

  private TableDefinition define(
      StructType schema, Transform[] partitioning, Map<String, String> declared) {
    Map<String, String> properties = new HashMap<>(defaultProperties);
    properties.putAll(declared);
    return TableDeclaration.define(schema, List.of(partitioning), properties);
  }

  /** A place that is reserved but empty was left by a failed statement, and is taken over. */
  private StagedTable stageNew(Identifier table, TableDefinition definition)
      throws NoSuchNamespaceException {
    if (!isPath(table)) {
      existing(table.namespace());
    }
    Optional<TableLocation> reserved = locate(table);
    TableLocation location = reserved.orElseGet(() -> directory().declare(idOf(table)));
    return new PendingTable(
        WriteTarget.creating(nameOf(table), location, definition),
        () -> {
          if (reserved.isEmpty() && !Snapshot.exists(location)) {
            directory().drop(idOf(table));
          }
        });
  }

  private Optional<Snapshot> open(Identifier table) {
    return locate(table).flatMap(Snapshot::find);
  }

  private Optional<TableLocation> locate(Identifier table) {
    return isPath(table)
        ? Optional.of(directory().locate(table.name()))
        : directory().find(idOf(table));
  }

  private String nameOf(Identifier table) {
    return isPath(table) ? directory().locate(table.name()).toString() : name() + "." + table;
  }

  private static boolean isPath(Identifier table) {
    return table.name().contains("/");
  }
}
