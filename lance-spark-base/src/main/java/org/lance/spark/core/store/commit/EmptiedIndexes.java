package org.lance.spark.core.store.commit;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import org.lance.FragmentMetadata;
import org.lance.index.Index;
import org.lance.operation.Merge;
import org.lance.operation.Operation;
import org.lance.operation.Update;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.zone.FragmentInfo;
import org.slf4j.LoggerFactory;

/**
 * The vector indexes that a commit leaves with no fragment. Lance drops those, and their training
 * with them, so they are put back.
 */
record EmptiedIndexes(List<Index> segments) {
  /** Finds the indexes that an operation on the latest version will drop. */
  static EmptiedIndexes by(Operation operation, Snapshot latest) {
    if (!(operation instanceof Update update)) {
      return operation instanceof Merge ? in(latest) : new EmptiedIndexes(List.of());
    }
    Set<Integer> removed =
        update.removedFragmentIds().stream().map(Long::intValue).collect(toSet());
    Set<Integer> updated =
        update.updatedFragments().stream().map(FragmentMetadata::getId).collect(toSet());
    Set<Integer> fields =
        Arrays.stream(update.fieldsModified()).mapToObj(id -> (int) id).collect(toSet());
    return find(
        latest,
        (index, fragment) ->
            removed.contains(fragment)
                || (updated.contains(fragment) && !Collections.disjoint(index.fields(), fields)));
  }

  /** Finds the indexes that are empty already, which a change of columns will drop. */
  static EmptiedIndexes in(Snapshot table) {
    return find(table, (index, fragment) -> false);
  }

  private static EmptiedIndexes find(Snapshot table, BiPredicate<Index, Integer> loses) {
    Set<String> names =
        table.indexSegments().stream()
            .filter(IndexSegment::isVector)
            .map(IndexSegment::name)
            .collect(toCollection(HashSet::new));
    if (names.isEmpty()) {
      return new EmptiedIndexes(List.of());
    }
    Set<Integer> live = table.fragments().stream().map(FragmentInfo::id).collect(toSet());
    List<Index> segments = new ArrayList<>();
    for (Index segment : table.lanceIndexes()) {
      if (segment.fragments().stream()
          .flatMap(List::stream)
          .anyMatch(fragment -> live.contains(fragment) && !loses.test(segment, fragment))) {
        names.remove(segment.name());
      }
      segments.add(OutdatedSegments.without(live, segment));
    }
    segments.removeIf(segment -> !names.contains(segment.name()));
    return new EmptiedIndexes(segments);
  }

  /**
   * Returns the last version made. The commit itself has landed, so a failure is only a warning.
   */
  TableRef restoreAfter(TableRef committed) {
    if (segments.isEmpty()) {
      return committed;
    }
    try (Snapshot after = committed.open()) {
      Set<String> kept = after.indexSegments().stream().map(IndexSegment::name).collect(toSet());
      List<Index> dropped =
          segments.stream()
              .filter(segment -> !kept.contains(segment.name()))
              .filter(segment -> after.fieldPaths().keySet().containsAll(segment.fields()))
              .toList();
      return dropped.isEmpty()
          ? committed
          : Commit.changingIndexes(committed, dropped, List.of()).send();
    } catch (StoreException e) {
      LoggerFactory.getLogger(EmptiedIndexes.class)
          .warn(
              "The table at {} may have lost a vector index with its last indexed row. {}",
              committed.location(),
              e.getMessage());
      return committed;
    }
  }
}
