package org.lance.spark.core.store;

import static java.util.stream.Collectors.toSet;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;
import org.lance.CommitBuilder;
import org.lance.Dataset;
import org.lance.operation.Append;
import org.lance.operation.Overwrite;
import org.lance.operation.UpdateConfig;
import org.lance.operation.UpdateMap;
import org.lance.spark.core.zone.FragmentInfo;

/** Makes new versions of a table. */
public final class Commits {
  /**
   * Lance cannot be told to refuse a table that exists. But it looks for a commit's read version
   * only in such a table, and fails before it writes if there is none.
   */
  private static final long NEVER_WRITTEN = 1L << 40;

  private Commits() {}

  /** Adds fragments that were written for the schema of {@code base}. */
  public static void append(SnapshotId base, WrittenFragments written) {
    // Lance refuses an append of nothing.
    if (!written.fragments.isEmpty()) {
      try (Snapshot latest = Snapshot.latest(base.location());
          Snapshot earlier = latest.id().equals(base) ? null : Snapshot.reopen(base)) {
        Snapshot read = earlier == null ? latest : earlier;
        requireSameColumns(read, latest);
        Commit.onto(read, Append.builder().fragments(written.fragments).build())
            .after(latest.id().version())
            .send();
      }
    }
  }

  /** Overwrites some rows of {@code base}. */
  public static void replaceRows(
      SnapshotId base, ReplacedRows.Finder finder, WrittenFragments written) {
    try (Snapshot snapshot = Snapshot.reopen(base)) {
      requireNoneAdded(snapshot, finder);
      RowChanges.commit(base, finder.find(snapshot, snapshot.fragments()), written);
    }
  }

  /** Makes a table where there is none. */
  public static void create(
      TableLocation location, TableDefinition table, WrittenFragments written) {
    try {
      overwrite(location, NEVER_WRITTEN, table, written);
    } catch (StoreException e) {
      if (!e.says(Commit.TABLE_EXISTS) && !e.says(Long.toString(NEVER_WRITTEN))  && !e.says(Long.toUnsignedString(~NEVER_WRITTEN))) {
        throw e;
      }
      throw new StoreException(
          "Another writer made a Lance table at "
              + location
              + " while this one was being written. Its rows are kept, and these are not.");
    }
  }

  /** Replaces a table's schema, rows and properties, keeping its history, or makes the table. */
  public static void replace(
      TableLocation location, TableDefinition table, WrittenFragments written) {
    Set<String> stale = new HashSet<>();
    Commit.redoingOnConflict(
        location,
        () -> {
          long readVersion = 0;
          try (Snapshot existing = Snapshot.find(location).orElse(null)) {
            if (existing != null) {
              readVersion = existing.id().version();
              stale.addAll(existing.properties().keySet());
            }
          }
          overwrite(location, readVersion, table, written);
        });
    // An overwrite can add properties but not remove them.
    stale.removeAll(table.properties().keySet());
    if (!stale.isEmpty()) {
      try {
        changeProperties(location, Map.of(), stale);
      } catch (StoreException e) {
        throw new StoreException(
            "The Lance table at "
                + location
                + " was replaced, but may still have the old properties "
                + stale
                + ". Remove them with UNSET TBLPROPERTIES.",
            e);
      }
    }
  }

  public static void changeProperties(
      TableLocation location, Map<String, String> set, Set<String> unset) {
    Map<String, @Nullable String> updates = new HashMap<>(set);
    unset.forEach(key -> updates.put(key, null));
    try (Snapshot snapshot = Snapshot.latest(location)) {
      Commit.onto(
              snapshot,
              UpdateConfig.builder()
                  .configUpdates(UpdateMap.builder().updates(updates).replace(false).build())
                  .build())
          .send();
    }
  }

  /** Deletes a table's files. */
  public static void drop(TableLocation location) {
    try (Snapshot table = Snapshot.latest(location)) {
      table.run("drop", dataset -> Dataset.drop(location.uri(), location.options()));
    }
  }

  /**
   * Lance sees a conflict only between commits that change one fragment. So two overwrites of a new
   * partition would both land, and leave the rows of both.
   */
  private static void requireNoneAdded(Snapshot base, ReplacedRows.Finder finder) {
    Set<Integer> known = base.fragments().stream().map(FragmentInfo::id).collect(toSet());
    try (Snapshot latest = Snapshot.latest(base.id().location())) {
      List<FragmentInfo> added =
          latest.fragments().stream().filter(fragment -> !known.contains(fragment.id())).toList();
      if (!added.isEmpty() && !finder.find(latest, added).isEmpty()) {
        throw conflict(base.id().location(), "put rows into the part that this write overwrites");
      }
    }
  }

  private static void overwrite(
      TableLocation location, long readVersion, TableDefinition table, WrittenFragments written) {
    BufferAllocator allocator = LanceRuntime.allocator();
    Overwrite.Builder operation =
        Overwrite.builder().fragments(written.fragments).schema(table.schema());
    if (!table.properties().isEmpty()) {
      operation.configUpsertValues(table.properties());
    }
    new Commit(
            location,
            readVersion,
            operation.build(),
            () ->
                new CommitBuilder(location.uri(), allocator)
                    .storageFormat("v" + table.fileVersion().replace('.', '_'))
                    .useStableRowIds(table.stableRowIds()))
        .after(readVersion == NEVER_WRITTEN ? 0 : readVersion)
        .send();
  }

  /** Lance would not object, though a new column may have taken a dropped one's number. */
  static void requireSameColumns(Snapshot read, Snapshot latest) {
    if (!latest.schema().equals(read.schema()) || !latest.fieldPaths().equals(read.fieldPaths())) {
      throw conflict(read.id().location(), "changed the columns");
    }
  }

  static StoreException conflict(TableLocation location, String whatItDid) {
    return new StoreException(
        "Another writer has "
            + whatItDid
            + " since this statement read the Lance table at "
            + location
            + ". No row was changed; run the statement again.");
  }

}
