package org.lance.spark.catalog;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.convert.LayoutProperties;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.store.namespace.CatalogEntry;
import org.lance.spark.core.store.namespace.CatalogEntry.Ownership;
import org.lance.spark.core.store.namespace.Namespaces;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.write.TableFolder;
import org.lance.spark.write.ExternalMark;
import org.lance.spark.write.WriteTarget;

/** Creates and registers the tables that are given a LOCATION, whose files outlive DROP TABLE. */
public final class ExternalTables {
  private ExternalTables() {}

  public static Optional<String> pathIn(Map<String, String> declared) {
    return Optional.ofNullable(declared.get(TableCatalog.PROP_LOCATION));
  }

  /** Leaves out the properties in which Spark passes a LOCATION clause, or the option for it. */
  static Map<String, String> withoutLocation(Map<String, String> declared) {
    Map<String, String> others = new HashMap<>(declared);
    others.remove(TableCatalog.PROP_EXTERNAL);
    if (others.remove(TableCatalog.PROP_LOCATION) != null) {
      others.keySet().removeAll(Set.of("path", TableCatalog.OPTION_PREFIX + "path"));
    }
    return others;
  }

  /** Whether the name has a LOCATION, and so exists even if the table there does not. */
  public static boolean outlivesItsTable(CatalogEntry entry) {
    return switch (entry.ownership()) {
      case EXTERNAL -> true;
      case MANAGED -> false;
      case UNKNOWN -> TableFolder.hasHeldTable(entry.location());
    };
  }

  /** Whether DROP TABLE must leave the files. In doubt, it must. */
  public static boolean keepsFiles(Namespaces catalog, List<String> id, CatalogEntry entry) {
    if (entry.ownership() == Ownership.EXTERNAL) {
      return true;
    }
    // A mark on such a table is about another of its names.
    if (!catalog.canRegister(id)) {
      return false;
    }
    Optional<Snapshot> found = Snapshot.findLatest(entry.location());
    if (found.isEmpty()) {
      return entry.ownership() == Ownership.UNKNOWN;
    }
    try (Snapshot table = found.get()) {
      return ExternalMark.isSet(table.properties());
    }
  }

  public static void requireVacant(TableLocation location) {
    if (Snapshot.exists(location)) {
      throw new IllegalArgumentException(
          "There is a Lance table at "
              + location
              + " already. To give it a name, write CREATE TABLE ... LOCATION with no query.");
    }
  }

  public static StagedTable stage(Namespaces catalog, List<String> id, WriteTarget target) {
    requireVacant(target.location());
    catalog.register(id, target.location());
    return new StagedLanceTable(target, () -> catalog.deregister(id));
  }

  /**
   * Registers an existing table under a name. The statement may repeat the table's columns and
   * properties, but cannot change them.
   */
  public static void adopt(
      Namespaces catalog,
      List<String> id,
      TableLocation location,
      StructType schema,
      List<Transform> partitioning,
      Map<String, String> declared) {
    TableRef table = requireAsDeclared(location, schema, partitioning, declared);
    catalog.register(id, location);
    markIfNeeded(catalog, id, table);
  }

  /** Checks that a stored table has whatever a statement says of it, and returns its version. */
  public static TableRef requireAsDeclared(
      TableLocation location,
      StructType schema,
      List<Transform> partitioning,
      Map<String, String> declared) {
    Map<String, String> requested = withoutLocation(declared);
    try (Snapshot table = Snapshot.latest(location)) {
      StructType stored = SparkSchemas.of(table.schema());
      PartitionSpec spec = TableDeclaration.partitionSpec(stored, partitioning, requested);
      if (!(schema.isEmpty()
              || schema.sameType(stored)
              || schema.sameType(SparkSchemas.declared(table.schema())))
          || (spec.isPartitioned()
              && !spec.equals(LayoutProperties.partitionSpec(table.properties(), stored)))
          || !table
              .properties()
              .entrySet()
              .containsAll(TableDeclaration.storable(requested).entrySet())) {
        throw new IllegalArgumentException(
            "The Lance table at "
                + location
                + " has other columns, partitioning or properties. Leave them out of the"
                + " statement.");
      }
      return table.ref();
    }
  }

  /**
   * Marks the table, if the catalog cannot tell that it was registered. If that fails the name is
   * taken back, since DROP TABLE would delete the files.
   */
  private static void markIfNeeded(Namespaces catalog, List<String> id, TableRef table) {
    try {
      if (catalog.find(id).filter(entry -> entry.ownership() == Ownership.EXTERNAL).isEmpty()) {
        ExternalMark.commit(table);
      }
    } catch (RuntimeException e) {
      catalog.deregister(id);
      throw e;
    }
  }
}
