package org.lance.spark.core.store;

import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.lance.CommitBuilder;
import org.lance.Dataset;
import org.lance.Transaction;
import org.lance.operation.Operation;

/**
 * Sends one operation to a table, so that it lands at most once.
 *
 * <p>A store's client repeats a request whose answer was lost. If that request had made the new
 * version, the repeat looks like a race lost to another writer, and Lance would apply the operation
 * again. So Lance gets one try at a time, and between tries the new versions are searched for it.
 */
final class Commit {
  private static final int TRIES = 40;
  private static final long LONGEST_PAUSE_MILLIS = 2000;

  private final TableLocation table;
  private final long readVersion;
  private final Operation operation;
  private final Supplier<CommitBuilder> builder;
  private @Nullable Predicate<Snapshot> witness;
  private long searchedUpTo;

  Commit(
      TableLocation table, long readVersion, Operation operation, Supplier<CommitBuilder> builder) {
    this.table = table;
    this.readVersion = readVersion;
    this.operation = operation;
    this.builder = builder;
  }

  static Commit onto(Snapshot base, Operation operation) {
    return new Commit(
        base.id().location(),
        base.id().version(),
        operation,
        () -> base.call("commit to", CommitBuilder::new));
  }

  /** For an operation that must not be repeated: how to know the version that it has made. */
  Commit witnessedAfter(long version, Predicate<Snapshot> showsIt) {
    this.searchedUpTo = version;
    this.witness = showsIt;
    return this;
  }

  /** Returns the new version. */
  long send() {
    for (int tries = 1; ; tries++) {
      try {
        return StoreException.attempt("commit to", table, this::sendOnce);
      } catch (StoreException failure) {
        boolean lostRace = failure.says("Failed to commit the transaction after");
        boolean unanswered = failure.says("LanceError(IO)");
        if (lostRace || unanswered || failure.says("Dataset already exists")) {
          OptionalLong landed = search(failure);
          if (landed.isPresent()) {
            return landed.getAsLong();
          }
        }
        if (!lostRace) {
          // The request may still be on its way.
          throw unanswered ? outcomeUnknown(failure) : failure;
        }
        pause(table, tries);
      }
    }
  }

  /** For work that starts from the latest version, and so can be redone after a conflict. */
  static void redoingOnConflict(TableLocation table, Runnable work) {
    for (int tries = 1; ; tries++) {
      try {
        work.run();
        return;
      } catch (StoreException e) {
        if (!e.isRetryableConflict()) {
          throw e;
        }
      }
      pause(table, tries);
    }
  }

  private static void pause(TableLocation table, int tries) {
    if (tries == TRIES) {
      throw Commits.conflict(table, "come first " + TRIES + " times");
    }
    long longest = Math.min(LONGEST_PAUSE_MILLIS, 10L * tries * tries);
    LockSupport.parkNanos(
        TimeUnit.MILLISECONDS.toNanos(ThreadLocalRandom.current().nextLong(longest)));
  }

  private long sendOnce() {
    try (Transaction transaction =
            new Transaction.Builder().readVersion(readVersion).operation(operation).build();
        Dataset committed =
            builder.get().writeParams(table.options()).maxRetries(1).execute(transaction)) {
      return committed.version();
    }
  }

  private OptionalLong search(StoreException failure) {
    if (witness == null) {
      return OptionalLong.empty();
    }
    try (Snapshot latest = Snapshot.latest(table)) {
      for (; searchedUpTo < latest.id().version(); searchedUpTo++) {
        try (Snapshot next = Snapshot.open(table, OptionalLong.of(searchedUpTo + 1))) {
          if (witness.test(next)) {
            return OptionalLong.of(next.id().version());
          }
        }
      }
      return OptionalLong.empty();
    } catch (StoreException e) {
      failure.addSuppressed(e);
      throw outcomeUnknown(failure);
    }
  }

  private StoreException outcomeUnknown(StoreException failure) {
    return new StoreException(
        "This statement may or may not have changed the table, and its files are kept. Look at SHOW"
            + " VERSIONS before you run it again. "
            + failure.getMessage(),
        failure);
  }
}
