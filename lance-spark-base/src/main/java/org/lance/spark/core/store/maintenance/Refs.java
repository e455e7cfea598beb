package org.lance.spark.core.store.maintenance;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.lance.Ref;
import org.lance.index.Index;
import org.lance.spark.core.store.commit.Branches;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.NewerFeatures;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.write.TableFolder;
import org.lance.spark.core.store.write.WriteSpec;

/**
 * A table's tags and branches, which Lance calls refs. They are the same from every branch.
 *
 * @param table any version of the table, or of one of its branches
 */
public record Refs(Snapshot table) {
  /**
   * The allowed names. Lance accepts other characters too, but one such tag makes it fail to list
   * any, and a branch with a slash shares its folder with another.
   */
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9._-]{1,200}");

  /** A tag. It has no branch if it is on main. */
  public record TagEntry(
      String name,
      long version,
      Optional<String> branch,
      Optional<Instant> createdAt,
      Optional<Instant> updatedAt,
      int manifestBytes) {}

  /** A branch. It has no parent if it began on main. */
  public record BranchEntry(
      String name,
      Optional<String> parent,
      long parentVersion,
      long epochSecond,
      int manifestBytes) {}

  public List<TagEntry> tags() {
    return table.call("list the tags of", dataset -> dataset.tags().list()).stream()
        .map(
            tag ->
                new TagEntry(
                    tag.getName(),
                    tag.getVersion(),
                    tag.getBranch(),
                    tag.getCreatedAt(),
                    tag.getUpdatedAt(),
                    tag.getManifestSize()))
        .sorted(Comparator.comparing(TagEntry::name))
        .toList();
  }

  /** Returns the version of each tag of one branch, by the tag's name. */
  Map<String, Long> tagsOn(String branch) {
    return new TreeMap<>(
        tags().stream()
            .filter(tag -> tag.branch().orElse(Branches.MAIN).equals(branch))
            .collect(toMap(TagEntry::name, TagEntry::version)));
  }

  public List<BranchEntry> branches() {
    return Branches.listed(table).stream()
        .map(
            branch ->
                new BranchEntry(
                    branch.getName(),
                    branch.getParentBranch(),
                    branch.getParentVersion(),
                    branch.getCreateAt(),
                    branch.getManifestSize()))
        .sorted(Comparator.comparing(BranchEntry::name))
        .toList();
  }

  public void createTag(String name, AsOf version, boolean ifMissing) {
    requireValid("tag", name);
    if (tag(name).isPresent()) {
      requireTolerated("tag", name, ifMissing);
      return;
    }
    try (Snapshot tagged = new History(table).open(version)) {
      Ref ref = Branches.refOf(tagged, tagged.version());
      tagged.run("tag", dataset -> dataset.tags().create(name, ref));
    }
  }

  public void dropTag(String name, boolean ifPresent) {
    if (mayHaveTag(name)) {
      table.run("drop a tag of", dataset -> dataset.tags().delete(name));
    } else if (!ifPresent) {
      throw noSuchTag(name);
    }
  }

  /** Makes a branch, which shares the files of the version that it begins at. */
  public void createBranch(String name, AsOf version, boolean ifMissing) {
    requireValid("branch", name);
    if (Branches.find(table, name).isPresent()) {
      requireTolerated("branch", name, ifMissing);
      return;
    }
    TableLocation location = Branches.locationOf(table, name);
    if (Snapshot.exists(location)) {
      throw new StoreException.AlreadyExists(
          "A branch "
              + name
              + " is being made, or was left half made. If nothing is running, remove it with DROP"
              + " TABLE on the path "
              + location
              + ".",
          null);
    }
    try (Snapshot source = new History(table).open(version)) {
      NewerFeatures.requireWritable(source);
      WriteSpec.requireWritable(source.location(), source.definition());
      TableLocation main = Branches.locationOf(table, Branches.MAIN);
      try {
        fork(source, name);
        try (Snapshot branch = Snapshot.latest(Branches.existing(table, name))) {
          correctInheritedIndexes(source, branch);
        }
      } catch (StoreException.Damaged | StoreException.RequestFailed e) {
        // One branch that is cut short keeps Lance from listing any.
        TableFolder.discardBranch(main, name);
        throw new StoreException(
            "The branch "
                + name
                + " may not have been made, since Lance could not write its files. Check that their"
                + " disk has room.",
            e);
      }
    }
  }

  /**
   * Lance takes the version from the branch that it is called on, whatever the ref says. The call
   * avoids {@link Snapshot#write}, though it may then miss a full disk: a branch stores this
   * spelling of its parent's path, and another program's cleanup spares its files only if it spells
   * that alike.
   */
  private static void fork(Snapshot source, String name) {
    Ref ref = Branches.refOf(source, source.version());
    Map<String, String> options = source.location().options();
    source
        .call(
            "make a branch of",
            dataset ->
                options.isEmpty()
                    ? dataset.createBranch(name, ref)
                    : dataset.createBranch(name, ref, options))
        .close();
  }

  /**
   * Lance looks for all of a branch's indexes in its parent, also those that the parent inherited.
   */
  private static void correctInheritedIndexes(Snapshot source, Snapshot branch) {
    List<Index> inherited =
        source.lanceIndexes().stream().filter(index -> index.baseId().isPresent()).toList();
    Set<UUID> ids = inherited.stream().map(Index::uuid).collect(toSet());
    if (!ids.isEmpty()) {
      Commit.changingIndexes(
              branch.ref(),
              inherited,
              branch.lanceIndexes().stream().filter(index -> ids.contains(index.uuid())).toList())
          .send();
    }
  }

  public void dropBranch(String name, boolean ifPresent) {
    if (name.equals(Branches.MAIN)) {
      throw new IllegalArgumentException("The branch main is the table itself. Use DROP TABLE.");
    }
    if (ifPresent && Branches.find(table, name).isEmpty()) {
      return;
    }
    TableLocation location = Branches.existing(table, name);
    List<String> dependents =
        Stream.concat(
                branches().stream()
                    .filter(branch -> branch.parent().equals(Optional.of(name)))
                    .map(branch -> "the branch " + branch.name()),
                tagsOn(name).keySet().stream().map(tag -> "the tag " + tag))
            .toList();
    if (!dependents.isEmpty()) {
      throw new IllegalArgumentException(
          "The branch " + name + " is in use. First drop " + String.join(", ", dependents) + ".");
    }
    Branches.drop(table, name);
    Caches.invalidate(location.tableId());
  }

  Optional<TagEntry> tag(String name) {
    return tags().stream().filter(tag -> tag.name().equals(name)).findAny();
  }

  StoreException noSuchTag(String name) {
    return new StoreException.NotFound(
        "The Lance table at "
            + table.location()
            + " has no tag '"
            + name
            + "'. SHOW TAGS lists them.");
  }

  /** One damaged tag keeps Lance from listing any, and it must still be possible to drop it. */
  private boolean mayHaveTag(String name) {
    try {
      return tag(name).isPresent();
    } catch (StoreException.Damaged e) {
      return true;
    }
  }

  private static void requireValid(String kind, String name) {
    if (!NAME.matcher(name).matches() || name.matches("-?\\d*|\\..*|.*(\\.|\\.lock)|.*\\.\\..*")) {
      throw new IllegalArgumentException(
          "A "
              + kind
              + " cannot be named '"
              + name
              + "'. Use up to 200 ASCII letters, digits, dashes, underscores and single dots"
              + " between them, and not just a number.");
    }
  }

  private void requireTolerated(String kind, String name, boolean ifMissing) {
    if (!ifMissing) {
      throw new StoreException.AlreadyExists(
          "The Lance table at "
              + table.location()
              + " has a "
              + kind
              + " "
              + name
              + " already. Drop it first, or write IF NOT EXISTS.",
          null);
    }
  }
}
