package org.lance.spark.core.store.commit;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.lance.Fragment;
import org.lance.FragmentMetadata;
import org.lance.operation.Append;
import org.lance.operation.Update;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;
import org.roaringbitmap.RoaringBitmap;

/**
 * Adds fragments to a table and deletes rows from it.
 *
 * <p>Lance refuses any two concurrent commits that touch one fragment. So the deletions are applied
 * to the latest version here, and fail only if another writer has deleted or rewritten the same
 * rows.
 */
final class RowChange implements Change {
  /** Starting a job takes as long as writing this many deletion files. */
  private static final int FILES_PER_JOB = 32;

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
  private @Nullable TaskRunner runner;

  /**
   * The deletion files of earlier attempts, which serve again unless their fragment has changed.
   */
  private final Map<Integer, Deleted> written = new HashMap<>();

  /** Rows of a fragment. */
  record Rows(FragmentMetadata fragment, RoaringBitmap offsets) implements Serializable {}

  /** {@code after} is their fragment without the rows, or null if it has none left. */
  private record Deleted(Rows rows, @Nullable FragmentMetadata after) implements Serializable {
    long count() {
      return rows.fragment.getNumRows() - (after == null ? 0 : after.getNumRows());
    }
  }

  RowChange(TableRef base, Claim claim) {
    this.base = base;
    this.claim = claim;
  }

  @Override
  public boolean acceptsFragments() {
    return true;
  }

  @Override
  public void delete(RowDeletions rows, @Nullable TaskRunner tasks) {
    deleted.addAll(rows);
    runner = tasks;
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
        deleted.isEmpty() ? Map.of() : latest.fragmentMetadata();
    List<Long> removed =
        new ArrayList<>(claim == Claim.NOTHING ? List.of() : List.of(Commit.PHANTOM_FRAGMENT));
    if (claim == Claim.ALL_ROWS) {
      latest.fragments().forEach(fragment -> removed.add((long) fragment.id()));
    }
    List<Rows> rows = new ArrayList<>();
    for (int id : deleted.wholeFragments()) {
      FragmentMetadata whole = existing(planned.get(id));
      if (requireSameFiles(whole, present.get(id)).getNumDeletions() != whole.getNumDeletions()) {
        throw rowsChanged(base.location());
      }
      removed.add((long) id);
    }
    deleted
        .offsetsByFragment()
        .forEach((id, offsets) -> rows.add(new Rows(existing(planned.get(id)), offsets)));
    List<FragmentMetadata> updated = new ArrayList<>();
    for (Deleted result : deleteRows(latest, inLatest(rows, present, latest))) {
      // If fewer rows went than were named, another writer has deleted some of them already.
      if (result.count() != result.rows.offsets.getLongCardinality()) {
        throw rowsChanged(base.location());
      }
      if (result.after == null) {
        removed.add((long) result.rows.fragment.getId());
      } else {
        updated.add(result.after);
      }
    }
    return Update.builder()
        .removedFragmentIds(removed)
        .updatedFragments(updated)
        .newFragments(added.metadata())
        .build();
  }

  /** Finds rows of the base in the latest version, to which a compaction may have moved them. */
  private List<Rows> inLatest(
      List<Rows> rows, Map<Integer, FragmentMetadata> present, Snapshot latest) {
    boolean haveMoved = rows.stream().anyMatch(some -> !present.containsKey(some.fragment.getId()));
    return (haveMoved ? CompactedRows.follow(rows, base, latest.version()) : rows)
        .stream()
            .map(
                some ->
                    new Rows(
                        requireSameFiles(some.fragment, present.get(some.fragment.getId())),
                        some.offsets))
            .toList();
  }

  private List<Deleted> deleteRows(Snapshot latest, List<Rows> rows) {
    List<Rows> pending =
        rows.stream()
            .filter(
                some ->
                    !written.containsKey(some.fragment.getId())
                        || !written.get(some.fragment.getId()).rows.equals(some))
            .toList();
    if (!pending.isEmpty()) {
      requireNonNull(runner)
          .spread(
              "Deleting rows of",
              Deleted[].class,
              latest,
              pending,
              pending.size() <= FILES_PER_JOB,
              (table, some) ->
                  some.stream().map(each -> writeDeletionFile(table, each)).toArray(Deleted[]::new))
          .stream()
          .flatMap(Arrays::stream)
          .forEach(result -> written.put(result.rows.fragment.getId(), result));
    }
    return rows.stream().map(some -> requireNonNull(written.get(some.fragment.getId()))).toList();
  }

  private static Deleted writeDeletionFile(Snapshot table, Rows rows) {
    List<Integer> offsets = rows.offsets.stream().boxed().toList();
    FragmentMetadata after =
        table.write(
            "delete rows of", dataset -> new Fragment(dataset, rows.fragment).deleteRows(offsets));
    if (after != null) {
      FileChecks.requireDeletionFile(table.location(), after);
    }
    return new Deleted(rows, after);
  }

  /** Returns the fragment as it is now, if its rows are still where the statement found them. */
  private FragmentMetadata requireSameFiles(
      FragmentMetadata planned, @Nullable FragmentMetadata present) {
    FragmentMetadata found = existing(present);
    if (!WrittenFragments.pathsOf(found).equals(WrittenFragments.pathsOf(planned))) {
      throw rowsChanged(base.location());
    }
    return found;
  }

  private FragmentMetadata existing(@Nullable FragmentMetadata fragment) {
    if (fragment == null) {
      throw rowsChanged(base.location());
    }
    return fragment;
  }

  static StoreException rowsChanged(TableLocation table) {
    return StoreException.Conflict.of(
        table, "deleted or moved some of the same rows, or rewritten their columns,");
  }
}
