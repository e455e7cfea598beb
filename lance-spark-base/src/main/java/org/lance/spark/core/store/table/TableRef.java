package org.lance.spark.core.store.table;

import java.io.Serializable;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.lance.Session;

/**
 * A table, pinned to one version. Plans, tasks and commits pass this around in place of a location,
 * so that they all work on the same rows.
 */
public record TableRef(TableLocation location, SnapshotId id) implements Serializable {
  public long version() {
    return id.version();
  }

  /** Returns the same version, reached by another spelling of its path or with other options. */
  public TableRef at(TableLocation other) {
    return new TableRef(other, new SnapshotId(other.tableId(), id.version(), id.committedAt()));
  }

  /** Returns the later of two versions of one table. */
  public TableRef orLater(TableRef other) {
    return other.version() > version() ? other : this;
  }

  /** Opens the pinned version. Fails if it has been vacuumed, or if the table has been dropped. */
  public Snapshot open() {
    return open(null);
  }

  /** Opens the pinned version with Lance's caches kept in a session that outlives the snapshot. */
  public Snapshot open(@Nullable Session session) {
    Snapshot snapshot = Snapshot.open(location, OptionalLong.of(version()), session);
    if (!snapshot.id().equals(id)) {
      snapshot.close();
      throw new StoreException.NotFound(
          "The Lance table at "
              + location
              + " was dropped and made again after this query was planned. Run the query again.");
    }
    return snapshot;
  }

  /** Opens the pinned version, applies {@code work} to it, and closes it. */
  public <T> T read(Function<Snapshot, T> work) {
    try (Snapshot snapshot = open()) {
      return work.apply(snapshot);
    }
  }
}
