package org.lance.spark.core.store.log;

import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.Message;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * What one commit did to a table's rows.
 *
 * @param id tells the commit from one of another table with the same path and version
 * @param appended the fragments whose rows are new
 */
record LoggedCommit(
    String id, Effect effect, List<FragmentInfo> appended, Map<String, String> properties) {
  enum Effect {
    /** All fragments and columns stay as they were. There may be new fragments. */
    APPEND,
    /** All values stay, but rows have moved or columns have been added, dropped or renamed. */
    REARRANGE,
    CHANGE
  }

  // The field numbers of Transaction in Lance's transaction.proto.
  private static final int ID = 2;
  private static final int PROPERTIES = 4;
  private static final int APPEND = 100;
  private static final int CREATE_INDEX = 103;
  private static final int REWRITE = 104;
  private static final int MERGE = 105;
  private static final int RESERVE_FRAGMENTS = 107;
  private static final int UPDATE = 108;
  private static final int PROJECT = 109;
  private static final int UPDATE_CONFIG = 110;
  private static final int CLONE = 113;
  private static final int UPDATE_BASES = 114;

  // Those of Append and Update, and of Manifest and DataFragment in table.proto.
  private static final int APPENDED = 1;
  private static final int REMOVED = 1;
  private static final int UPDATED = 2;
  private static final int INSERTED = 3;
  private static final int FRAGMENTS = 2;
  private static final int FRAGMENT_ID = 1;
  private static final int PHYSICAL_ROWS = 4;

  static LoggedCommit read(TableLocation table, long version) {
    Manifest.Messages stored = Manifest.messagesOf(table, version);
    Message transaction = stored.transaction();
    Map<String, String> properties =
        transaction.messages(PROPERTIES).stream()
            .collect(toMap(entry -> entry.text(1), entry -> entry.text(2)));
    boolean isFirst = version == 1 || transaction.has(CLONE);
    Effect effect =
        properties.containsKey(Commit.NO_DATA_CHANGE)
            ? Effect.REARRANGE
            : isFirst ? Effect.APPEND : effectOf(transaction);
    int added =
        transaction.message(APPEND).messages(APPENDED).size()
            + transaction.message(UPDATE).messages(INSERTED).size();
    return new LoggedCommit(
        transaction.text(ID),
        effect,
        effect == Effect.APPEND
            ? lastFragments(stored.manifest(), isFirst ? Integer.MAX_VALUE : added)
            : List.of(),
        properties);
  }

  /** Returns the commit, unless VACUUM has taken its version. */
  static Optional<LoggedCommit> find(TableLocation table, long version) {
    try {
      return Optional.of(read(table, version));
    } catch (StoreException.NotFound e) {
      return Optional.empty();
    }
  }

  /** An unknown kind of commit may have changed anything. */
  private static Effect effectOf(Message transaction) {
    if (transaction.has(UPDATE)) {
      Message update = transaction.message(UPDATE);
      return !update.has(UPDATED)
              && update.numbers(REMOVED).stream().allMatch(id -> id == Commit.PHANTOM_FRAGMENT)
          ? Effect.APPEND
          : Effect.CHANGE;
    }
    if (IntStream.of(APPEND, CREATE_INDEX, RESERVE_FRAGMENTS, UPDATE_CONFIG, UPDATE_BASES)
        .anyMatch(transaction::has)) {
      return Effect.APPEND;
    }
    return IntStream.of(REWRITE, MERGE, PROJECT).anyMatch(transaction::has)
        ? Effect.REARRANGE
        : Effect.CHANGE;
  }

  /** A transaction's new fragments have no ids yet. They get the highest, and so come last. */
  private static List<FragmentInfo> lastFragments(Message manifest, int count) {
    return manifest.lastMessages(FRAGMENTS, count).stream()
        .map(
            fragment ->
                new FragmentInfo(
                    (int) fragment.number(FRAGMENT_ID), fragment.number(PHYSICAL_ROWS), 0, 0))
        .toList();
  }
}
