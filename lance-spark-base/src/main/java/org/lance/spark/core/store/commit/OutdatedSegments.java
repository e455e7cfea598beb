package org.lance.spark.core.store.commit;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.lance.FragmentMetadata;
import org.lance.fragment.DataFile;
import org.lance.index.Index;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableRef;
import org.slf4j.LoggerFactory;

/**
 * Keeps a new index segment from claiming the fragments whose column was rewritten during its
 * build. Lance sees no conflict in that, and would answer with the old values.
 */
final class OutdatedSegments {
  private OutdatedSegments() {}

  /** Returns the segments without the fragments that have changed between two versions. */
  static List<Index> trimmed(List<Index> segments, Snapshot builtOn, Snapshot now) {
    if (segments.isEmpty() || builtOn.id().equals(now.id()) || !builtOn.canListFragments()) {
      return segments;
    }
    Map<Integer, FragmentMetadata> before = builtOn.fragmentMetadata();
    Collection<FragmentMetadata> after = now.fragmentMetadata().values();
    List<Index> trimmed = new ArrayList<>();
    for (Index segment : segments) {
      Set<Integer> fields = now.storedSchema().withDescendants(segment.fields());
      Set<Integer> rewritten = new HashSet<>();
      for (FragmentMetadata fragment : after) {
        FragmentMetadata old = before.get(fragment.getId());
        if (old != null && !filesOf(fields, old).equals(filesOf(fields, fragment))) {
          rewritten.add(fragment.getId());
        }
      }
      trimmed.add(without(rewritten, segment));
    }
    return trimmed;
  }

  /** Trims the segments of a commit that others have overtaken, and returns the last version. */
  static TableRef repair(Snapshot checked, TableRef committed) {
    if (committed.version() <= checked.version() + 1) {
      return committed;
    }
    try (Snapshot builtOn = checked.ref().open();
        Snapshot before = Snapshot.open(committed.location(), committed.version() - 1);
        Snapshot after = committed.open()) {
      Set<UUID> older = before.indexSegments().stream().map(IndexSegment::uuid).collect(toSet());
      List<Index> added =
          after.lanceIndexes().stream().filter(index -> !older.contains(index.uuid())).toList();
      List<Index> sound = trimmed(added, builtOn, before);
      return sound.equals(added)
          ? committed
          : Commit.changingIndexes(committed, sound, added).send();
    } catch (StoreException.NotFound e) {
      // Lance's automatic cleanup may delete the older versions at once.
      LoggerFactory.getLogger(OutdatedSegments.class)
          .debug("Cannot compare with {}", checked.id(), e);
      return committed;
    }
  }

  static Index without(Set<Integer> fragments, Index segment) {
    List<Integer> listed = segment.fragments().orElse(List.of());
    if (listed.stream().noneMatch(fragments::contains)) {
      return segment;
    }
    Index.Builder copy =
        Index.builder()
            .uuid(segment.uuid())
            .name(segment.name())
            .fields(segment.fields())
            .datasetVersion(segment.datasetVersion())
            .indexVersion(segment.indexVersion())
            .fragments(listed.stream().filter(id -> !fragments.contains(id)).toList());
    segment.indexDetails().ifPresent(copy::indexDetails);
    segment.createdAt().ifPresent(copy::createdAt);
    segment.baseId().ifPresent(copy::baseId);
    return copy.build();
  }

  private static Set<String> filesOf(Set<Integer> fields, FragmentMetadata fragment) {
    return fragment.getFiles().stream()
        .filter(file -> Arrays.stream(file.getFields()).anyMatch(fields::contains))
        .map(DataFile::getPath)
        .collect(toSet());
  }
}
