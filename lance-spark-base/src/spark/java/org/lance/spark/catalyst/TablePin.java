package org.lance.spark.catalyst;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.store.maintenance.AsOf;
import org.lance.spark.core.store.maintenance.History;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;

/**
 * One reference to a table in a statement. The first {@link #open} chooses its version, and later
 * calls open the same one.
 */
public final class TablePin {
  private final TableLocation table;
  private final Optional<AsOf> asOf;
  private @Nullable TableRef chosen;

  /**
   * Creates a pin at {@code asOf}, or, if that is empty, at the version that {@link
   * StatementVersions} chooses for the statement.
   */
  public TablePin(TableLocation table, Optional<AsOf> asOf) {
    this.table = table;
    this.asOf = asOf;
  }

  public TableLocation location() {
    return table;
  }

  /**
   * Opens the pinned version. {@code location} is this table's location, with any storage options
   * that the read or write adds.
   */
  public synchronized Snapshot open(TableLocation location) {
    if (chosen != null) {
      // A tag or a branch may have led to another folder.
      return new TableRef(location.withUri(chosen.location().uri()), chosen.id()).open();
    }
    Snapshot snapshot =
        asOf.isPresent() ? History.open(location, asOf.get()) : StatementVersions.open(location);
    chosen = snapshot.ref();
    return snapshot;
  }
}
