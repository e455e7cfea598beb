package org.lance.spark.core.store;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.lance.Fragment;
import org.lance.FragmentMetadata;
import org.lance.fragment.DataFile;
import org.lance.operation.Update;
import org.roaringbitmap.RoaringBitmap;

/**
 * Takes rows out of a table and adds fragments, in one commit.
 *
 * <p>Lance refuses any two commits that touch one fragment. So the change is laid onto the latest
 * version here, and fails only if another writer has deleted or moved one of the very rows.
 */
public final class RowChanges {
  private final Snapshot latest;
  private final Map<Integer, FragmentMetadata> planned;
  private final Map<Integer, FragmentMetadata> present;
  private final List<Long> removed = new ArrayList<>();
  private final List<FragmentMetadata> thinned = new ArrayList<>();

  private RowChanges(Map<Integer, FragmentMetadata> planned, Snapshot latest) {
    this.latest = latest;
    this.planned = planned;
    this.present = latest.fragmentMetadata();
  }

  public static void commit(SnapshotId base, RowDeletions deleted, WrittenFragments written) {
    if (deleted.isEmpty()) {
      Commits.append(base, written);
      return;
    }
    try (Snapshot read = Snapshot.reopen(base)) {
      Map<Integer, FragmentMetadata> planned = read.fragmentMetadata();
      Commit.redoingOnConflict(
          base.location(),
          () -> {
            try (Snapshot latest = Snapshot.latest(base.location())) {
              Commits.requireSameColumns(read, latest);
              new RowChanges(planned, latest).send(deleted, written);
            }
          });
    }
  }

  /** Empties a table, and keeps its columns, properties and indexes. */
  public static void truncate(Snapshot table) {
    WriteSpec.requireWritable(table.id().location(), table.definition());
    commit(table.id(), RowDeletions.of(table.fragments()), WrittenFragments.NONE);
  }

  private void send(RowDeletions deleted, WrittenFragments written) {
    long version =
        Commit.onto(latest, operation(deleted, written))
            .send();
    if (!removed.isEmpty()) {
      Indexes.putBackEmptied(latest, version);
    }
  }

  private Update operation(RowDeletions deleted, WrittenFragments written) {
    for (int id : deleted.wholeFragments) {
      if (withSameFiles(id).getNumDeletions()
          != requireNonNull(planned.get(id)).getNumDeletions()) {
        throw rowsChanged();
      }
      removed.add((long) id);
    }
    deleted.offsetsByFragment.forEach(this::thin);
    return Update.builder()
        .removedFragmentIds(removed)
        .updatedFragments(thinned)
        .newFragments(written.fragments)
        .build();
  }

  /** Writes a deletion file. If it grows by less than the offsets, some were deleted already. */
  private void thin(int id, RoaringBitmap offsets) {
    FragmentMetadata before = withSameFiles(id);
    Optional<FragmentMetadata> after =
        latest.call(
            "delete rows of",
            dataset ->
                Optional.ofNullable(
                    new Fragment(dataset, before).deleteRows(offsets.stream().boxed().toList())));
    if (before.getNumRows() - after.map(FragmentMetadata::getNumRows).orElse(0L)
        != offsets.getLongCardinality()) {
      throw rowsChanged();
    }
    after.ifPresentOrElse(thinned::add, () -> removed.add((long) id));
  }

  private FragmentMetadata withSameFiles(int id) {
    FragmentMetadata fragment = present.get(id);
    FragmentMetadata read = planned.get(id);
    if (fragment == null || read == null || !pathsOf(fragment).equals(pathsOf(read))) {
      throw rowsChanged();
    }
    return fragment;
  }

  private static List<String> pathsOf(FragmentMetadata fragment) {
    return fragment.getFiles().stream().map(DataFile::getPath).toList();
  }

  private StoreException rowsChanged() {
    return Commits.conflict(latest.id().location(), "deleted or moved some of the same rows");
  }
}
