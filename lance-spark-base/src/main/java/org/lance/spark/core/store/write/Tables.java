package org.lance.spark.core.store.write;

import java.io.IOException;
import java.util.Optional;
import org.lance.spark.core.store.commit.Branches;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;

/** Truncates and drops tables. */
public final class Tables {
  private Tables() {}

  /** Deletes every row, and keeps the table's columns, properties and indexes. */
  public static void truncate(Snapshot table) {
    WriteSpec.requireWritable(table.location(), table.definition());
    Commit.changingRows(table.ref()).drop(table.fragments()).send();
  }

  /**
   * Deletes a table with all of its versions and branches, or else the one branch at the location.
   * Returns false, and deletes nothing, if there is no table there.
   */
  public static boolean drop(TableLocation location) {
    Optional<Snapshot> found = Snapshot.findLatest(location);
    if (found.isEmpty()) {
      return false;
    }
    try (Snapshot table = found.get()) {
      Optional<String> branch = Branches.nameOf(table);
      if (branch.isPresent()) {
        Branches.drop(table, branch.get());
        Caches.invalidate(location.tableId());
      } else {
        Branches.forEach(table, (child, latest) -> clear(latest.location()));
        clear(location);
      }
      return true;
    }
  }

  private static void clear(TableLocation location) {
    Caches.invalidate(location.tableId());
    try {
      TableFolder.clear(location);
    } catch (IOException | RuntimeException e) {
      throw Failures.classify("drop", location, e);
    }
  }
}
