package org.lance.spark.core.store.log;

import static java.util.stream.Collectors.toMap;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.lance.Dataset;
import org.lance.operation.Operation;
import org.lance.operation.UpdateConfig;
import org.lance.operation.UpdateMap;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;

/**
 * One batch of a streaming query, which must land exactly once.
 *
 * <p>Its commit carries its number as a transaction property, which lasts as long as that version.
 * So VACUUM first copies each query's last number to the table's metadata.
 *
 * @param query the id that Spark keeps in the query's checkpoint
 */
public record Epoch(String query, long number) {
  private static final String PREFIX = "spark.streaming.";

  /** Whether this batch, or a later one of its query, is in the table. */
  public boolean hasLanded(Snapshot latest) {
    for (long version = latest.version(); version > 0; version--) {
      Optional<LoggedCommit> commit = LoggedCommit.find(latest.location(), version);
      if (commit.isEmpty()) {
        break;
      }
      String last = commit.get().properties().get(key());
      if (last != null) {
        return number <= Long.parseLong(last);
      }
    }
    // A VACUUM may have saved the number, and taken its version, since the walk began.
    try (Snapshot now = Snapshot.latest(latest.location())) {
      return number <= saved(now).getOrDefault(key(), -1L);
    }
  }

  /**
   * Commits the batch, unless it has landed before. Returns whether it has landed now.
   *
   * @param commit an exclusive one, so that two copies of a query cannot both pass the check
   */
  public boolean commitOnce(Commit commit) {
    AtomicBoolean isRepeat = new AtomicBoolean();
    try {
      commit
          .transactionProperty(key(), Long.toString(number))
          .validate(
              attempt -> {
                if (hasLanded(attempt.latest())) {
                  isRepeat.set(true);
                  throw StoreException.Conflict.of(attempt.table(), "written the same batch");
                }
              })
          .send();
    } catch (StoreException.Conflict e) {
      if (!isRepeat.get()) {
        throw e;
      }
    }
    return !isRepeat.get();
  }

  /** Saves the last batch of each query that has written one of these versions. */
  public static void saveBefore(TableLocation table, List<Long> doomedVersions) {
    Map<String, Long> last = new HashMap<>();
    for (long version : doomedVersions) {
      LoggedCommit.find(table, version)
          .map(commit -> numbersIn(commit.properties()))
          .ifPresent(
              numbers -> numbers.forEach((key, number) -> last.merge(key, number, Math::max)));
    }
    if (!last.isEmpty()) {
      Commit.planning(table, attempt -> saving(last, saved(attempt.latest()))).send();
    }
  }

  private static Optional<Operation> saving(Map<String, Long> last, Map<String, Long> saved) {
    Map<String, String> newer =
        last.entrySet().stream()
            .filter(entry -> entry.getValue() > saved.getOrDefault(entry.getKey(), -1L))
            .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().toString()));
    return newer.isEmpty()
        ? Optional.empty()
        : Optional.of(
            UpdateConfig.builder()
                .tableMetadataUpdates(UpdateMap.builder().updates(newer).replace(false).build())
                .build());
  }

  private static Map<String, Long> saved(Snapshot table) {
    return numbersIn(table.call("read the metadata of", Dataset::getTableMetadata));
  }

  private static Map<String, Long> numbersIn(Map<String, String> entries) {
    return entries.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(PREFIX))
        .collect(toMap(Map.Entry::getKey, entry -> Long.valueOf(entry.getValue())));
  }

  private String key() {
    return PREFIX + query;
  }
}
