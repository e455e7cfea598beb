package org.lance.spark.write;

import java.util.List;
import java.util.function.Consumer;
import org.lance.spark.convert.PartitionColumns;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.core.store.Commits;
import org.lance.spark.core.store.Snapshot;
import org.lance.spark.core.store.SnapshotId;
import org.lance.spark.core.store.TableDefinition;
import org.lance.spark.core.store.TableLocation;
import org.lance.spark.core.store.WrittenFragments;

/**
 * The table that a job writes, and how its fragments join it.
 *
 * @param appends whether the table's present schema and rows stay
 * @param commit makes the one new version that holds the fragments
 */
public record WriteTarget(
    String name,
    TableLocation location,
    TableDefinition definition,
    boolean appends,
    Consumer<WrittenFragments> commit) {

  /** Adds rows to the table that a snapshot shows. */
  public static WriteTarget appending(String name, Snapshot table) {
    SnapshotId base = table.id();
    return new WriteTarget(
        name, base.location(), table.definition(), true, written -> Commits.append(base, written));
  }

  public static WriteTarget creating(
      String name, TableLocation location, TableDefinition definition) {
    return new WriteTarget(
        name,
        location,
        definition,
        false,
        written -> Commits.create(location, definition, written));
  }

  public static WriteTarget replacing(
      String name, TableLocation location, TableDefinition definition) {
    return new WriteTarget(
        name,
        location,
        definition,
        false,
        written -> Commits.replace(location, definition, written));
  }

  List<String> partitionColumns() {
    return PartitionColumns.resolveStored(
        definition.properties(), SparkSchemas.of(definition.schema()), name);
  }

  /** Commits the fragments, then brings the zonemaps that the table keeps up to date. */
  public void finish(WrittenFragments written) {
    commit.accept(written);
    KeptZonemaps.refresh(name, location, definition);
  }
}
