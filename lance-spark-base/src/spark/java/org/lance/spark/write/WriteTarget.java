package org.lance.spark.write;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.lance.spark.convert.PartitionColumns;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.core.store.Commits;
import org.lance.spark.core.store.ReplacedRows;
import org.lance.spark.core.store.Snapshot;
import org.lance.spark.core.store.SnapshotId;
import org.lance.spark.core.store.TableDefinition;
import org.lance.spark.core.store.TableLocation;
import org.lance.spark.core.store.WrittenFragments;

/**
 * The table that a job writes, and how its fragments join it.
 *
 * @param base the version whose schema and rows the job builds on; null if it replaces them
 * @param commit makes the one new version that holds the fragments
 */
public record WriteTarget(
    String name,
    TableLocation location,
    TableDefinition definition,
    @Nullable SnapshotId base,
    Consumer<WrittenFragments> commit) {

  /** Adds rows to the table that a snapshot shows. */
  public static WriteTarget appending(String name, Snapshot table) {
    SnapshotId base = table.id();
    return new WriteTarget(
        name, base.location(), table.definition(), base, written -> Commits.append(base, written));
  }

  public static WriteTarget creating(
      String name, TableLocation location, TableDefinition definition) {
    return new WriteTarget(
        name, location, definition, null, written -> Commits.create(location, definition, written));
  }

  public static WriteTarget replacing(
      String name, TableLocation location, TableDefinition definition) {
    return new WriteTarget(
        name,
        location,
        definition,
        null,
        written -> Commits.replace(location, definition, written));
  }

  /** The same job, which also removes the partitions into which it writes. */
  public WriteTarget replacingPartitions() {
    return replacingRows(written -> ReplacedRows.withKeys(partitionColumns(), written.keys()));
  }

  public WriteTarget withCommit(Consumer<WrittenFragments> other) {
    return new WriteTarget(name, location, definition, base, other);
  }

  WriteTarget replacingRows(Function<WrittenFragments, ReplacedRows.Finder> rows) {
    return withCommit(
        written -> Commits.replaceRows(requireNonNull(base), rows.apply(written), written));
  }

  boolean appends() {
    return base != null;
  }

  public List<String> partitionColumns() {
    return PartitionColumns.resolveStored(
        definition.properties(), SparkSchemas.of(definition.schema()), name);
  }

  /** Commits the fragments, then brings the zonemaps that the table keeps up to date. */
  public void finish(WrittenFragments written) {
    commit.accept(written);
    KeptZonemaps.refresh(name, location, definition);
  }
}
