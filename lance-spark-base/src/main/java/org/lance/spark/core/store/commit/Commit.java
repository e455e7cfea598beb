package org.lance.spark.core.store.commit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.lance.index.Index;
import org.lance.operation.Operation;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * Builds one new version of a table, and commits it at most once.
 *
 * <pre>{@code
 * Commit.changingRows(base).add(written).delete(deleted, runner).validate(check).then(refresh).send();
 * }</pre>
 *
 * <p>Each attempt runs the validations, plans the change on the latest version and sends it once.
 * If another writer gets in between, the next attempt starts over. A store's client repeats a
 * request whose response was lost, which looks just like such a race, so {@link Attempt} first
 * finds out whether the commit has landed after all.
 */
public final class Commit {
  /**
   * A fragment that no table has. Lance lets a commit remove it, and sees a conflict between any
   * two that do, so it serves as a lock.
   */
  public static final long PHANTOM_FRAGMENT = Integer.MAX_VALUE;

  /**
   * The transaction property of a commit that looks like a change of rows, but changes no value.
   */
  public static final String NO_DATA_CHANGE = "spark.noDataChange";

  /** With the pauses between them, these take about half a minute. */
  private static final int MAX_ATTEMPTS = 40;

  private static final long LONGEST_PAUSE_MILLIS = 2000;

  /** A condition of the commit, which is checked again at every attempt. It throws to refuse. */
  public interface Validation {
    void check(Attempt attempt);
  }

  /**
   * A further commit that belongs to the same statement, since Lance takes one kind of operation at
   * a time. It returns the version that it has made, or else the one that it was given.
   */
  public interface FollowUp {
    TableRef run(TableRef committed);
  }

  private final TableLocation table;
  private final Change change;
  private final List<Validation> validations = new ArrayList<>();
  private final Map<String, String> transactionProperties = new HashMap<>();
  private final List<FollowUp> followUps = new ArrayList<>();

  private WrittenFragments added = WrittenFragments.NONE;
  private Runnable ifRefused = () -> {};

  private Commit(TableLocation table, Change change) {
    this.table = table;
    this.change = change;
  }

  /** Adds and deletes rows of a table whose columns are still those of {@code base}. */
  public static Commit changingRows(TableRef base) {
    return new Commit(base.location(), new RowChange(base, RowChange.Claim.NOTHING));
  }

  /**
   * Like {@link #changingRows}, but no other commit of this kind can land between this one's
   * validations and itself.
   */
  public static Commit overwritingRows(TableRef base) {
    return new Commit(base.location(), new RowChange(base, RowChange.Claim.EXCLUSIVE));
  }

  /** Like {@link #overwritingRows}, and deletes all the rows that the table has by then. */
  public static Commit replacingRows(TableRef base) {
    return new Commit(base.location(), new RowChange(base, RowChange.Claim.ALL_ROWS));
  }

  /** Creates a table. Fails if there is one. */
  public static Commit creating(TableLocation table, TableDefinition definition) {
    return new Commit(table, new TableCreation(definition));
  }

  /**
   * Replaces a table's columns, rows and properties, and keeps its history. Creates a missing one.
   */
  public static Commit replacing(TableLocation table, TableDefinition definition) {
    return new Commit(table, new TableReplacement(definition));
  }

  public static Commit changingProperties(
      TableRef base, Map<String, String> set, Set<String> unset) {
    return new Commit(base.location(), new PropertyChange(base, set, unset));
  }

  /**
   * Applies one of Lance's operations. Lance refuses it if it conflicts with a commit since {@code
   * base}.
   */
  public static Commit applying(TableRef base, Operation operation) {
    return new Commit(base.location(), attempt -> attempt.send(attempt.open(base), operation));
  }

  /** Adds and removes index segments, whose files exist already. */
  public static Commit changingIndexes(TableRef base, List<Index> added, List<Index> removed) {
    return new Commit(
        base.location(), attempt -> attempt.sendIndexes(attempt.open(base), added, removed));
  }

  /** Makes a copy of an old version the latest. */
  public static Commit restoring(TableRef base, long version) {
    return new Commit(base.location(), attempt -> attempt.sendRestore(attempt.open(base), version));
  }

  /**
   * Runs work that commits inside Lance, through {@link LanceCommit}. It gets the latest version,
   * and is redone after a conflict. Lance gives such a commit no id that we could look for, so the
   * work must be harmless if it is done twice.
   */
  public static Commit inLance(TableLocation table, Function<Snapshot, TableRef> work) {
    return onLatest(table, attempt -> work.apply(attempt.latest()));
  }

  /** Applies an operation that each attempt plans on the latest version, if it plans any. */
  public static Commit planning(TableLocation table, Function<Attempt, Optional<Operation>> plan) {
    return onLatest(
        table,
        attempt ->
            plan.apply(attempt)
                .map(operation -> attempt.send(attempt.latest(), operation))
                .orElse(attempt.latest().ref()));
  }

  private static Commit onLatest(TableLocation table, Function<Attempt, TableRef> work) {
    return new Commit(
        table,
        new Change() {
          @Override
          public TableRef send(Attempt attempt) {
            return work.apply(attempt);
          }

          @Override
          public boolean isPlannedOnLatest() {
            return true;
          }
        });
  }

  public Commit add(WrittenFragments fragments) {
    if (!change.acceptsFragments()) {
      throw new IllegalStateException("This kind of commit adds no rows");
    }
    added = WrittenFragments.concat(List.of(added, fragments));
    return this;
  }

  public Commit drop(List<FragmentInfo> fragments) {
    change.delete(RowDeletions.of(fragments), null);
    return this;
  }

  /** Deletes rows. If they are in many fragments, tasks write the deletion files. */
  public Commit delete(RowDeletions rows, TaskRunner runner) {
    if (!rows.isEmpty()) {
      change.delete(rows, runner);
    }
    return this;
  }

  public Commit validate(Validation validation) {
    validations.add(validation);
    return this;
  }

  /** Stores a value in the transaction, atomically with the change. */
  public Commit transactionProperty(String key, String value) {
    transactionProperties.put(key, value);
    return this;
  }

  /** Tells streams that the commit changes no value. */
  public Commit withNoDataChange() {
    return transactionProperty(NO_DATA_CHANGE, "true");
  }

  /** Sets what to do if the commit fails and is known not to have landed. */
  public Commit ifRefused(Runnable cleanUp) {
    ifRefused = cleanUp;
    return this;
  }

  public Commit then(FollowUp followUp) {
    followUps.add(followUp);
    return this;
  }

  /**
   * Commits the change and then its follow-ups, and returns the last version that they have made.
   *
   * @throws StoreException.Conflict if another writer has changed the same things
   * @throws StoreException.CommitStateUnknown if the store failed while the change was under way
   */
  public TableRef send() {
    TableRef committed;
    try {
      added.requireFilesIn(table);
      committed = sendChange();
    } catch (StoreException.Conflict | StoreException.AlreadyExists | StoreException.Damaged e) {
      ifRefused.run();
      throw e;
    }
    committed = change.finish(committed);
    for (FollowUp followUp : followUps) {
      committed = followUp.run(committed);
    }
    return committed;
  }

  private TableRef sendChange() {
    String transactionId = UUID.randomUUID().toString();
    for (int attempts = 1; attempts <= MAX_ATTEMPTS; attempts++) {
      try (Attempt attempt = new Attempt(table, added, transactionId, transactionProperties)) {
        change.validate(attempt);
        validations.forEach(validation -> validation.check(attempt));
        return change.send(attempt);
      } catch (StoreException failure) {
        if (!change.isRetryable(failure)) {
          throw failure;
        }
      }
      pause(attempts);
    }
    throw StoreException.Conflict.of(table, "come first " + MAX_ATTEMPTS + " times");
  }

  private static void pause(int attempts) {
    long longest = Math.min(LONGEST_PAUSE_MILLIS, 10L * attempts * attempts);
    LockSupport.parkNanos(
        TimeUnit.MILLISECONDS.toNanos(ThreadLocalRandom.current().nextLong(longest)));
  }
}
