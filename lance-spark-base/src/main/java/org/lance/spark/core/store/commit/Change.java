package org.lance.spark.core.store.commit;

import org.jspecify.annotations.Nullable;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableRef;

/** What a {@link Commit} does to its table. */
interface Change {
  /**
   * Plans Lance's operation and commits it. Returns the new version, or an old one if nothing
   * changes.
   */
  TableRef send(Attempt attempt);

  /** Checks the change's own conditions, before those of the commit's caller. */
  default void validate(Attempt attempt) {}

  /** Runs once after the change has landed, to repair what Lance's operation leaves wrong. */
  default TableRef finish(TableRef committed) {
    return committed;
  }

  /**
   * Whether each attempt plans from the latest version. Otherwise it would meet a conflict again.
   */
  default boolean isPlannedOnLatest() {
    return false;
  }

  default boolean isRetryable(StoreException failure) {
    return failure instanceof StoreException.VersionTaken
        || (failure instanceof StoreException.Conflict conflict
            && conflict.isRetryable()
            && isPlannedOnLatest());
  }

  /** Whether {@link Commit#add} may give this change newly written rows. */
  default boolean acceptsFragments() {
    return false;
  }

  default void delete(RowDeletions rows, @Nullable TaskRunner runner) {
    throw new IllegalStateException("This kind of commit deletes no rows");
  }
}
