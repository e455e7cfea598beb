package org.lance.spark.core.store.maintenance;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import org.lance.Dataset;
import org.lance.Version;
import org.lance.spark.core.store.commit.Branches;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;

/** The versions of a table, or of one of its branches. */
public final class History {
  /** One version that has not been vacuumed. */
  public record Entry(long version, Instant committedAt, long rows, long fragments) {}

  private final Snapshot table;

  public History(Snapshot latest) {
    this.table = latest;
  }

  /** Opens a past version of a table. */
  public static Snapshot open(TableLocation location, AsOf asOf) {
    if (asOf instanceof AsOf.Version version) {
      return Snapshot.open(location, version.number());
    }
    try (Snapshot latest = Snapshot.latest(location)) {
      return new History(latest).open(asOf);
    }
  }

  /** Opens a version. One that is named by a tag or a branch may be on another branch. */
  public Snapshot open(AsOf asOf) {
    Refs refs = new Refs(table);
    if (asOf instanceof AsOf.Name named) {
      String name = named.name();
      return open(
          refs.tag(name).isEmpty() && Branches.find(table, name).isPresent()
              ? new AsOf.Branch(name, OptionalLong.empty())
              : new AsOf.Tag(name));
    }
    if (asOf instanceof AsOf.Tag named) {
      Refs.TagEntry tag = refs.tag(named.name()).orElseThrow(() -> refs.noSuchTag(named.name()));
      return open(
          new AsOf.Branch(tag.branch().orElse(Branches.MAIN), OptionalLong.of(tag.version())));
    }
    if (asOf instanceof AsOf.Branch branch) {
      TableLocation location = Branches.existing(table, branch.name());
      return branch.number().isPresent()
          ? Snapshot.open(location, branch.number().getAsLong())
          : Snapshot.latest(location);
    }
    return Snapshot.open(
        table.location(),
        asOf instanceof AsOf.Time time
            ? versionAt(time.instant())
            : ((AsOf.Version) asOf).number());
  }

  /** Returns the number of a version that exists on this branch. */
  public long existingVersion(AsOf asOf) {
    try (Snapshot version = open(asOf)) {
      if (!version.location().uri().equals(table.location().uri())) {
        throw new IllegalArgumentException(
            "That version is on the branch "
                + Branches.nameOf(version).orElse(Branches.MAIN)
                + ", and Lance restores only a branch's own. Copy its rows with INSERT OVERWRITE.");
      }
      return version.version();
    }
  }

  /** Commits a copy of an old version as the latest, and returns it. */
  public TableRef restore(long version) {
    return Commit.restoring(table.ref(), version).send();
  }

  /**
   * Lists the versions, oldest first. Times are truncated to Spark's microseconds, so that time
   * travel to a time printed by SHOW VERSIONS finds that same version.
   */
  public List<Entry> versions() {
    return table.call("list the versions of", Dataset::listVersions).stream()
        .sorted(Comparator.comparingLong(Version::getId))
        .map(
            version ->
                new Entry(
                    version.getId(),
                    version.getDataTime().toInstant().truncatedTo(ChronoUnit.MICROS),
                    version.getManifestSummary().getTotalRows(),
                    version.getManifestSummary().getTotalFragments()))
        .toList();
  }

  private long versionAt(Instant time) {
    List<Entry> versions = versions();
    return versions.stream()
        .filter(entry -> !entry.committedAt().isAfter(time))
        .mapToLong(Entry::version)
        .max()
        .orElseThrow(
            () ->
                new StoreException.NotFound(
                    "The Lance table at "
                        + table.location()
                        + " has no version as old as "
                        + time
                        + ". Its oldest is of "
                        + versions.get(0).committedAt()
                        + "."));
  }
}
