package org.lance.spark.core.store.log;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowRange;

/**
 * A table's rows, in the order in which they were added.
 *
 * @param skipsChanges whether to pass over a commit that deletes or changes rows, or to throw
 */
public record AppendLog(TableLocation table, boolean skipsChanges) {
  /** Ranges of rows by the id of their fragment, and a version in which they are as they came. */
  public record Rows(long version, Map<Integer, RowRange> byFragment) {}

  public long latestVersion() {
    try (Snapshot latest = Snapshot.latest(table)) {
      return latest.version();
    }
  }

  /** Returns the position up to {@code maxRows} further on, and not past {@code lastVersion}. */
  public LogPosition advance(LogPosition from, long lastVersion, long maxRows) {
    if (!from.isChosen()) {
      LogPosition start = new LogPosition(lastVersion, 0, from.isSnapshot(), "");
      LoggedCommit commit = commitAt(start);
      return from.isSnapshot()
          ? after(start, commit, Math.min(maxRows, rowsOf(commit)))
          : new LogPosition(lastVersion, LogPosition.ALL, false, commit.id());
    }
    requireSameTable(from, lastVersion);
    LogPosition reached = from;
    for (long left = maxRows; left > 0 && reached.next().version() <= lastVersion; ) {
      LogPosition next = reached.next();
      LoggedCommit commit = commitAt(next);
      if (commit.effect() == LoggedCommit.Effect.CHANGE && !skipsChanges) {
        // The rows before the change get their batch first.
        if (reached.equals(from)) {
          throw changedAt(next.version());
        }
        break;
      }
      long taken = Math.min(left, rowsOf(commit) - next.rows());
      reached = after(next, commit, taken);
      left -= taken;
    }
    return reached;
  }

  /** Lists the rows between two positions. Those of consecutive appends share a version. */
  public List<Rows> between(LogPosition from, LogPosition to) {
    if (!from.isChosen() && !to.isSnapshot()) {
      return List.of();
    }
    List<Rows> runs = new ArrayList<>();
    Map<Integer, RowRange> run = new LinkedHashMap<>();
    LogPosition at = from.isChosen() ? from.next() : new LogPosition(to.version(), 0, true, "");
    for (; at.version() <= to.version(); at = LogPosition.before(at.version() + 1).next()) {
      LoggedCommit commit = commitAt(at);
      if (commit.effect() != LoggedCommit.Effect.APPEND) {
        runs.add(new Rows(at.version() - 1, run));
        run = new LinkedHashMap<>();
      }
      long end = at.version() == to.version() ? to.rows() : LogPosition.ALL;
      long passed = 0;
      for (FragmentInfo fragment : commit.appended()) {
        RowRange rows =
            new RowRange(
                Math.max(0, at.rows() - passed), Math.min(fragment.physicalRows(), end - passed));
        if (rows.length() > 0) {
          run.put(fragment.id(), rows);
        }
        passed += fragment.physicalRows();
      }
    }
    runs.add(new Rows(to.version(), run));
    runs.removeIf(rows -> rows.byFragment().isEmpty());
    return runs;
  }

  private static LogPosition after(LogPosition start, LoggedCommit commit, long taken) {
    long rows = start.rows() + taken;
    return new LogPosition(
        start.version(),
        rows == rowsOf(commit) ? LogPosition.ALL : rows,
        start.isSnapshot(),
        commit.id());
  }

  private static long rowsOf(LoggedCommit commit) {
    return commit.appended().stream().mapToLong(FragmentInfo::physicalRows).sum();
  }

  /** A snapshot reads as one commit that appends the whole table. */
  private LoggedCommit commitAt(LogPosition position) {
    LoggedCommit commit =
        LoggedCommit.find(table, position.version())
            .orElseThrow(
                () ->
                    new StoreException.NotFound(
                        "The stream needs version "
                            + position.version()
                            + " of the Lance table at "
                            + table
                            + ", which VACUUM has taken or the table never had. Start it again"
                            + " with a new checkpoint, and let VACUUM retain more than a stream"
                            + " can fall behind."));
    if (!position.isSnapshot()) {
      return commit;
    }
    try (Snapshot whole = Snapshot.open(table, position.version())) {
      if (!whole.hasReliableRowCounts()) {
        throw new UnsupportedOperationException(
            "The Lance table at "
                + table
                + " is too old to be streamed. Copy it with CREATE TABLE ... AS SELECT.");
      }
      return new LoggedCommit(commit.id(), LoggedCommit.Effect.APPEND, whole.fragments(), Map.of());
    }
  }

  private void requireSameTable(LogPosition position, long lastVersion) {
    if (!position.commit().isEmpty()
        && (lastVersion < position.version()
            || LoggedCommit.find(table, position.version())
                .filter(commit -> !commit.id().equals(position.commit()))
                .isPresent())) {
      throw new IllegalStateException(
          "The Lance table at "
              + table
              + " is not the one that this stream has read so far. If it was dropped and made"
              + " again, start the stream with a new checkpoint.");
    }
  }

  private IllegalStateException changedAt(long version) {
    return new IllegalStateException(
        "Version "
            + version
            + " of the Lance table at "
            + table
            + " deletes, updates or overwrites rows, and a stream can only add them. Set the option"
            + " skipChangeCommits to pass over such versions, or start again with a new"
            + " checkpoint.");
  }
}
