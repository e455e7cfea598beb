package org.lance.spark.core.store.commit;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.lance.Fragment;
import org.lance.FragmentMetadata;
import org.lance.operation.Append;
import org.lance.operation.Update;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableRef;
import org.roaringbitmap.RoaringBitmap;

/**
 * Adds fragments to a table and deletes rows from it.
 *
 * <p>Lance refuses any two concurrent commits that touch one fragment. So the deletions are applied
 * to the latest version here, and fail only if another writer has deleted or moved the same rows.
 */
final class RowChange implements Change {
  /** What a change claims, beside the rows that it names. */
  enum Claim {
    NOTHING,
    /** That no other change with a claim lands between this one's validations and itself. */
    EXCLUSIVE,
    /** The same, and it deletes whatever rows the table has by then. */
    ALL_ROWS
  }

  private final TableRef base;
  private final Claim claim;
  private final RowDeletions deleted = new RowDeletions();

  /**
   * The deletion files of earlier attempts, which serve again unless their fragment has changed.
   */
  private final Map<Integer, DeletionResult> deletionResults = new HashMap<>();

  /** A fragment before its rows were deleted, and after; there is no "after" if none is left. */
  private record DeletionResult(FragmentMetadata before, Optional<FragmentMetadata> after) {}

  RowChange(TableRef base, Claim claim) {
    this.base = base;
    this.claim = claim;
  }

  @Override
  public boolean acceptsFragments() {
    return true;
  }

  @Override
  public void delete(RowDeletions rows) {
    deleted.addAll(rows);
  }

  @Override
  public boolean isPlannedOnLatest() {
    return claim != Claim.NOTHING || !deleted.isEmpty();
  }

  /** Lance would not notice other columns, although a new one may have a dropped one's field id. */
  @Override
  public void validate(Attempt attempt) {
    if (!isEmpty(attempt)
        && !attempt.latest().storedSchema().equals(attempt.open(base).storedSchema())) {
      throw StoreException.Conflict.of(base.location(), "changed the columns");
    }
  }

  @Override
  public TableRef send(Attempt attempt) {
    // Lance refuses an append of nothing.
    if (isEmpty(attempt)) {
      return base;
    }
    Snapshot read = attempt.open(base);
    return isPlannedOnLatest()
        ? attempt.send(attempt.latest(), update(read, attempt.latest(), attempt.added()))
        : attempt.send(read, Append.builder().fragments(attempt.added().metadata()).build());
  }

  private boolean isEmpty(Attempt attempt) {
    return deleted.isEmpty()
        && attempt.added().metadata().isEmpty()
        && (claim != Claim.ALL_ROWS || attempt.latest().fragments().isEmpty());
  }

  private Update update(Snapshot read, Snapshot latest, WrittenFragments added) {
    Map<Integer, FragmentMetadata> planned = deleted.isEmpty() ? Map.of() : read.fragmentMetadata();
    Map<Integer, FragmentMetadata> present =
        deleted.isEmpty() || latest.id().equals(read.id()) ? planned : latest.fragmentMetadata();
    List<Long> removed =
        new ArrayList<>(claim == Claim.NOTHING ? List.of() : List.of(Commit.PHANTOM_FRAGMENT));
    if (claim == Claim.ALL_ROWS) {
      latest.fragments().forEach(fragment -> removed.add((long) fragment.id()));
    }
    List<FragmentMetadata> updated = new ArrayList<>();
    for (int id : deleted.wholeFragments()) {
      if (requireSameFiles(planned.get(id), present.get(id)).getNumDeletions()
          != requireNonNull(planned.get(id)).getNumDeletions()) {
        throw rowsChanged();
      }
      removed.add((long) id);
    }
    deleted
        .offsetsByFragment()
        .forEach(
            (id, offsets) ->
                deleteRows(latest, requireSameFiles(planned.get(id), present.get(id)), offsets)
                    .ifPresentOrElse(updated::add, () -> removed.add((long) id)));

    return Update.builder()
        .removedFragmentIds(removed)
        .updatedFragments(updated)
        .newFragments(added.metadata())
        .build();
  }

  /** Writes a deletion file, and returns the fragment with it, unless no row is left. */
  private Optional<FragmentMetadata> deleteRows(
      Snapshot latest, FragmentMetadata before, RoaringBitmap offsets) {
    DeletionResult earlier = deletionResults.get(before.getId());
    if (earlier != null && earlier.before.equals(before)) {
      return earlier.after;
    }
    Optional<FragmentMetadata> after =
        latest.write(
            "delete rows of",
            dataset ->
                Optional.ofNullable(
                    new Fragment(dataset, before).deleteRows(offsets.stream().boxed().toList())));
    // If fewer rows went than were named, another writer has deleted some of them already.
    if (before.getNumRows() - after.map(FragmentMetadata::getNumRows).orElse(0L)
        != offsets.getLongCardinality()) {
      throw rowsChanged();
    }
    after.ifPresent(fragment -> FileChecks.requireDeletionFile(base.location(), fragment));
    deletionResults.put(before.getId(), new DeletionResult(before, after));
    return after;
  }

  /** Returns the fragment as it is now, if its rows are still where the statement found them. */
  private FragmentMetadata requireSameFiles(
      @Nullable FragmentMetadata planned, @Nullable FragmentMetadata present) {
    if (planned == null
        || present == null
        || !WrittenFragments.pathsOf(present).equals(WrittenFragments.pathsOf(planned))) {
      throw rowsChanged();
    }
    return present;
  }

  private StoreException rowsChanged() {
    return StoreException.Conflict.of(
        base.location(), "deleted or moved some of the same rows, or rewritten their columns,");
  }
}
