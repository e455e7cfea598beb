package org.lance.spark.core.store.commit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;
import org.lance.CommitBuilder;
import org.lance.Dataset;
import org.lance.Transaction;
import org.lance.index.Index;
import org.lance.operation.CreateIndex;
import org.lance.operation.Operation;
import org.lance.operation.Overwrite;
import org.lance.operation.Restore;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.LanceRuntime;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.SnapshotId;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;

/**
 * One attempt at a commit. It opens each version that it needs once, and closes them at its end.
 */
public final class Attempt implements AutoCloseable {
  /**
   * Lance cannot be told to refuse a table that exists. But only in such a table does it look for a
   * commit's read version, and it fails before it writes if that version is missing.
   */
  private static final long NEVER_WRITTEN = 1L << 40;

  private final TableLocation table;
  private final WrittenFragments added;
  private final String transactionId;
  private final Map<String, String> transactionProperties;
  private final Map<SnapshotId, Snapshot> opened = new HashMap<>();
  private @Nullable Snapshot latest;
  private long landedAs;

  Attempt(
      TableLocation table,
      WrittenFragments added,
      String transactionId,
      Map<String, String> transactionProperties) {
    this.table = table;
    this.added = added;
    this.transactionId = transactionId;
    this.transactionProperties = transactionProperties;
  }

  public TableLocation table() {
    return table;
  }

  /** The fragments that the commit adds. */
  public WrittenFragments added() {
    return added;
  }

  /** Returns the version that was the latest when this attempt first asked. */
  public Snapshot latest() {
    if (latest == null) {
      latest = Snapshot.latest(table);
      opened.put(latest.id(), latest);
    }
    return latest;
  }

  /** Returns the version that the statement read, which is usually still the latest. */
  public Snapshot open(TableRef base) {
    latest();
    return opened.computeIfAbsent(base.id(), id -> base.open());
  }

  /** The version that this attempt's operation has made, or 0. Repairs may have followed it. */
  public long landedAs() {
    return landedAs;
  }

  @Override
  public void close() {
    opened.values().forEach(Snapshot::close);
  }

  /** Sends an operation that was planned on {@code base}. */
  TableRef send(Snapshot base, Operation operation) {
    NewerFeatures.requireWritable(latest());
    EmptiedIndexes emptied = EmptiedIndexes.by(operation, latest());
    TableRef committed = sendOn(base, operation);
    landedAs = committed.version();
    return emptied.restoreAfter(NewerFeatures.afterCommit(latest(), committed));
  }

  /** Sends a change of indexes, which keeps those that are too new for lance-core to keep. */
  TableRef sendIndexes(Snapshot base, List<Index> added, List<Index> removed) {
    NewerFeatures.requireReplaceable(latest());
    List<Index> kept = new ArrayList<>(NewerFeatures.hiddenIndexes(latest()));
    kept.removeIf(index -> removed.stream().map(Index::uuid).anyMatch(index.uuid()::equals));
    kept.addAll(OutdatedSegments.trimmed(added, base, latest()));
    TableRef committed =
        sendOn(
            base, CreateIndex.builder().withNewIndices(kept).withRemovedIndices(removed).build());
    return NewerFeatures.restoreErasedIndexes(latest(), committed)
        .orLater(OutdatedSegments.repair(latest(), committed));
  }

  TableRef sendRestore(Snapshot base, long version) {
    NewerFeatures.requireReplaceable(latest());
    try (Snapshot old = Snapshot.open(table, version)) {
      NewerFeatures.requireReplaceable(old);
    }
    return sendOn(base, Restore.builder().version(version).build());
  }

  /** Sends an overwrite of the latest version, which may change the table's file format. */
  TableRef sendReplacement(TableDefinition definition) {
    NewerFeatures.requireReplaceable(latest());
    return send(
        builderFor(definition), latest().version(), latest().version(), overwrite(definition));
  }

  /** Like {@link #sendReplacement}, and removes properties, which Lance's overwrite cannot. */
  TableRef sendReplacementWithout(Set<String> properties, TableDefinition definition) {
    NewerFeatures.requireReplaceable(latest());
    try (DetachedVersion replaced =
            detach(builderFor(definition), latest().version(), overwrite(definition));
        DetachedVersion cleared =
            detach(
                new CommitBuilder(replaced.dataset()),
                replaced.version(),
                PropertyChange.operation(Map.of(), properties))) {
      return sendOn(latest(), Restore.builder().version(cleared.version()).build());
    }
  }

  /** Sends the first version of a table. */
  TableRef sendCreation(TableDefinition definition) {
    try {
      return NewerFeatures.noteOurOwn(
          send(builderFor(definition), NEVER_WRITTEN, 0, overwrite(definition)));
    } catch (StoreException.AlreadyExists | StoreException.NotFound e) {
      throw new StoreException.AlreadyExists(
          "Another writer made a Lance table at "
              + table
              + " while this one was being written. Its rows are kept, and these are not.",
          e);
    }
  }

  private TableRef sendOn(Snapshot base, Operation operation) {
    return send(
        base.write("commit to", CommitBuilder::new), base.version(), latest().version(), operation);
  }

  /**
   * Gives Lance one try, since by itself it would apply the operation again after a lost response.
   *
   * @param newestBefore the newest version that is known to be older than this try
   */
  private TableRef send(
      CommitBuilder builder, long readVersion, long newestBefore, Operation operation) {
    try {
      return Failures.attempt("commit to", table, () -> commit(builder, readVersion, operation));
    } catch (StoreException.VersionTaken
        | StoreException.AlreadyExists
        | StoreException.RequestFailed
        | StoreException.Damaged failure) {
      return new CommitSearch(table, transactionId).resolve(failure, newestBefore);
    }
  }

  private TableRef commit(CommitBuilder builder, long readVersion, Operation operation) {
    try (Dataset committed = execute(builder, transactionId, readVersion, operation)) {
      return Snapshot.refTo(table, committed.getVersion());
    }
  }

  private DetachedVersion detach(CommitBuilder builder, long readVersion, Operation operation) {
    String id = UUID.randomUUID().toString();
    return new DetachedVersion(
        table,
        Failures.attempt(
            "commit to", table, () -> execute(builder.detached(true), id, readVersion, operation)),
        Long.toUnsignedString(readVersion) + "-" + id + ".txn");
  }

  private Dataset execute(CommitBuilder builder, String id, long readVersion, Operation operation) {
    try (Transaction transaction =
        new Transaction.Builder()
            .uuid(id)
            .readVersion(readVersion)
            .operation(operation)
            .transactionProperties(transactionProperties)
            .build()) {
      return builder
          .writeParams(table.options())
          .maxRetries(1)
          .skipAutoCleanup(!mayCleanUp())
          .execute(transaction);
    }
  }

  /**
   * Lets Lance clean up after a commit only if the table asked for it before, and no branch is at
   * risk.
   */
  private boolean mayCleanUp() {
    return latest != null
        && Branches.cleansUpItself(latest)
        && Branches.forksAtRiskInCommit(latest).isEmpty();
  }

  private CommitBuilder builderFor(TableDefinition definition) {
    BufferAllocator allocator = LanceRuntime.allocator();
    return new CommitBuilder(table.uriForWriting(), allocator)
        .storageFormat("v" + definition.fileFormat().replace('.', '_'))
        .useStableRowIds(definition.stableRowIds());
  }

  private Overwrite overwrite(TableDefinition definition) {
    Overwrite.Builder operation =
        Overwrite.builder().fragments(added.metadata()).schema(definition.schema());
    if (!definition.properties().isEmpty()) {
      operation.configUpsertValues(definition.properties());
    }
    return operation.build();
  }
}
