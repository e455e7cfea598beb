package org.lance.spark.core.store.commit;

import java.util.function.Consumer;
import org.lance.Dataset;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;

/** Runs one of the calls with which Lance both makes a change and commits it. */
public final class LanceCommit {
  private LanceCommit() {}

  /** Returns the new version. The only valid use of the snapshot afterwards is to close it. */
  public static TableRef run(Snapshot table, String action, Consumer<Dataset> work) {
    NewerFeatures.requireWritable(table);
    EmptiedIndexes emptied = EmptiedIndexes.in(table);
    TableRef committed =
        Branches.keeping(
            table.ref(),
            Branches.forksAtRiskInCommit(table),
            () -> table.commitInLance(action, work));
    return emptied.restoreAfter(
        NewerFeatures.afterCommit(table, committed)
            .orLater(OutdatedSegments.repair(table, committed)));
  }
}
