package org.lance.spark.core.store.maintenance;

import static java.util.Objects.requireNonNullElse;
import static java.util.function.Predicate.not;

import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.lance.cleanup.CleanupPolicy;
import org.lance.cleanup.RemovalStats;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.commit.Branches;
import org.lance.spark.core.store.commit.FileChecks;
import org.lance.spark.core.store.commit.NewerFeatures;
import org.lance.spark.core.store.log.Epoch;
import org.lance.spark.core.store.scan.Blobs;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.slf4j.LoggerFactory;

/**
 * Deletes old versions, and the files that only they use. The latest version and tagged versions
 * are kept.
 *
 * @param beforeVersion if not null, only versions below this number are deleted
 * @param beforeTime only versions older than this are deleted
 * @param deleteUnverified whether to delete recent files that no version references. They may
 *     belong to a write in progress, so Lance otherwise keeps them for a week.
 * @param failOnTagged whether to fail if a version that would otherwise be deleted has a tag
 */
public record Vacuum(
    @Nullable Long beforeVersion,
    Instant beforeTime,
    boolean deleteUnverified,
    boolean failOnTagged) {
  /** What was deleted. */
  public record Removed(long bytes, long versions) {}

  public Removed run(Snapshot table) {
    NewerFeatures.requireReplaceable(table);
    try {
      requireWhole(table);
    } catch (StoreException.Damaged e) {
      throw new StoreException.Damaged(
          "VACUUM has deleted nothing, since the latest version is damaged and older ones may hold"
              + " the only good copy. RESTORE one of them, or build a damaged index again. "
              + e.getMessage(),
          e);
    }
    Map<String, Long> tags = new Refs(table).tagsOn(Branches.nameOf(table).orElse(Branches.MAIN));
    Set<Long> forks = Branches.unprotectedForks(table);
    Set<Long> pinned = new HashSet<>(tags.values());
    pinned.addAll(forks);
    List<Long> old = oldVersions(table);
    if (failOnTagged) {
      requireUntagged(old, tags);
    }
    Epoch.saveBefore(table.location(), old);
    // Lance frees no file of the versions that follow an old one which stays.
    List<Long> overlooked =
        old.stream().dropWhile(not(pinned::contains)).filter(not(pinned::contains)).toList();
    Optional<LeftoverFiles> leftovers =
        table.location().localFolder().map(folder -> new LeftoverFiles(table, folder, overlooked));

    RemovalStats removed = cleanUp(table, old.stream().filter(forks::contains).toList());

    if (leftovers.isEmpty() && !overlooked.isEmpty()) {
      LoggerFactory.getLogger(Vacuum.class)
          .warn(
              "On an object store, VACUUM cannot free files that are newer than a version which a"
                  + " tag or a branch keeps. Those of {} stay until that is dropped.",
              table.location());
    }
    return new Removed(
        removed.getBytesRemoved()
            + leftovers.map(files -> files.delete(deleteUnverified)).orElse(0L),
        removed.getOldVersions());
  }

  /** Lists the versions that go unless a tag or a branch keeps them, oldest first. */
  private List<Long> oldVersions(Snapshot table) {
    long end = Math.min(table.version(), requireNonNullElse(beforeVersion, Long.MAX_VALUE));
    return new History(table)
        .versions().stream()
            .filter(entry -> entry.version() < end && entry.committedAt().isBefore(beforeTime))
            .map(History.Entry::version)
            .toList();
  }

  private static void requireUntagged(List<Long> old, Map<String, Long> tags) {
    List<String> names =
        tags.keySet().stream().filter(name -> old.contains(tags.get(name))).toList();
    if (!names.isEmpty()) {
      throw new StoreException(
          "VACUUM has deleted nothing, since old versions have the tags "
              + names
              + ". Drop them, or leave error_if_tagged_old_versions out.");
    }
  }

  /** Runs Lance's cleanup, with the given versions tagged meanwhile. */
  private RemovalStats cleanUp(Snapshot table, List<Long> forks) {
    CleanupPolicy.Builder policy =
        CleanupPolicy.builder()
            .withDeleteUnverified(deleteUnverified)
            .withErrorIfTaggedOldVersions(false)
            // Caps the time at now, since Lance cannot convert every future time to a date.
            .withBeforeTimestampMillis(
                Math.max(0, Math.min(beforeTime.toEpochMilli(), System.currentTimeMillis())));
    if (beforeVersion != null) {
      policy.withBeforeVersion(beforeVersion);
    }
    return Branches.keeping(
        table.ref(),
        forks,
        () -> table.call("vacuum", dataset -> dataset.cleanupWithPolicy(policy.build())));
  }

  private static void requireWhole(Snapshot table) {
    FileChecks.requireIndexFiles(table);
    if (table.canListFragments()) {
      FileChecks.requireDataFiles(table.location(), List.copyOf(table.fragmentMetadata().values()));
    }
    Blobs.requireFiles(table);
    // Counting reads the deletion files, and no column.
    SliceReader.count(
        table,
        RowFilter.NONE,
        table.fragments().stream()
            .filter(fragment -> fragment.liveRows() < fragment.physicalRows())
            .map(FragmentSlices::whole)
            .toList());
  }
}
