package org.lance.spark.core.store.commit;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.lance.Branch;
import org.lance.Ref;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;

/** Recognises a branch, which Lance stores as a table at {@code <table>/tree/<name>}. */
public final class Branches {
  public static final String MAIN = "main";
  public static final String FOLDER = "tree";

  private static final String AUTO_CLEANUP = "lance.auto_cleanup.interval";

  private Branches() {}

  /** Opens the latest version of each branch in turn. A branch has the same ones as its table. */
  public static void forEach(Snapshot table, BiConsumer<Branch, Snapshot> visit) {
    TableLocation main = locationOf(table, MAIN);
    for (Branch branch : listed(table)) {
      Snapshot.findLatest(main.withUri(main.uri() + pathOf(branch.getName())))
          .ifPresent(
              latest -> {
                try (latest) {
                  visit.accept(branch, latest);
                }
              });
    }
  }

  /** Returns where a branch is or would be. The snapshot may be of any of the table's branches. */
  public static TableLocation locationOf(Snapshot table, String branch) {
    String uri = table.location().uri();
    String main = nameOf(table).map(name -> withoutBranch(uri, name)).orElse(uri);
    return table.location().withUri(branch.equals(MAIN) ? main : main + pathOf(branch));
  }

  public static Optional<TableLocation> find(Snapshot table, String branch) {
    return branch.equals(MAIN)
            || listed(table).stream().map(Branch::getName).anyMatch(branch::equals)
        ? Optional.of(locationOf(table, branch))
        : Optional.empty();
  }

  /** Returns the location of a branch that must exist. */
  public static TableLocation existing(Snapshot table, String branch) {
    return find(table, branch)
        .orElseThrow(
            () ->
                new StoreException.NotFound(
                    "The Lance table at "
                        + table.location()
                        + " has no branch '"
                        + branch
                        + "'. SHOW BRANCHES lists them."));
  }

  public static TableLocation existing(TableLocation table, String branch) {
    try (Snapshot latest = Snapshot.latest(table)) {
      return existing(latest, branch);
    }
  }

  /** Returns the branch's name, if the snapshot was opened by the path of a branch. */
  public static Optional<String> nameOf(Snapshot table) {
    String uri = table.location().uri();
    if (!uri.contains(pathOf(""))) {
      return Optional.empty();
    }
    return listed(table).stream()
        .map(Branch::getName)
        .filter(name -> uri.endsWith(pathOf(name)))
        .filter(name -> Snapshot.exists(table.location().withUri(withoutBranch(uri, name))))
        .findFirst();
  }

  /**
   * Returns the versions at which branches began that Lance's cleanup would break. It keeps what a
   * branch has inherited only if that was made through the very same spelling of the path.
   */
  public static Set<Long> unprotectedForks(Snapshot table) {
    return unprotectedForks(table, table.location().uri());
  }

  /** Runs work that may clean up old versions, with some of them tagged meanwhile. */
  public static <T> T keeping(TableRef table, Collection<Long> versions, Supplier<T> work) {
    if (versions.isEmpty()) {
      return work.get();
    }
    String prefix = "vacuum-" + UUID.randomUUID() + "-";
    List<String> tags = new ArrayList<>();
    try (Snapshot line = table.open()) {
      try {
        for (long version : versions) {
          Ref tagged = refOf(line, version);
          line.run("tag", dataset -> dataset.tags().create(prefix + version, tagged));
          tags.add(prefix + version);
        }
        return work.get();
      } finally {
        tags.forEach(tag -> line.run("drop a tag of", dataset -> dataset.tags().delete(tag)));
      }
    }
  }

  /** Names a version of the table, or of the branch that the snapshot was opened as. */
  public static Ref refOf(Snapshot table, long version) {
    return nameOf(table).map(branch -> Ref.ofBranch(branch, version)).orElse(Ref.ofMain(version));
  }

  /**
   * Returns the forks that Lance's automatic cleanup would break after a commit, which goes through
   * {@link TableLocation#uriForWriting} and so through a spelling of its own.
   */
  static Set<Long> forksAtRiskInCommit(Snapshot table) {
    return cleansUpItself(table)
        ? unprotectedForks(table, table.location().uriForWriting())
        : Set.of();
  }

  static boolean cleansUpItself(Snapshot table) {
    return table.properties().containsKey(AUTO_CLEANUP);
  }

  private static Set<Long> unprotectedForks(Snapshot table, String spelling) {
    String parent = nameOf(table).orElse(MAIN);
    Set<Long> forks = new HashSet<>();
    forEach(
        table,
        (branch, latest) -> {
          if (branch.getParentBranch().orElse(MAIN).equals(parent)
              && !Manifest.of(latest).bases().containsValue(spelling)) {
            forks.add(branch.getParentVersion());
          }
        });
    return forks;
  }

  /** Drops a branch with its tags, which Lance would leave behind. */
  public static void drop(Snapshot table, String name) {
    table.run(
        "drop",
        dataset -> {
          dataset.branches().delete(name);
          dataset.tags().list().stream()
              .filter(tag -> tag.getBranch().equals(Optional.of(name)))
              .forEach(tag -> dataset.tags().delete(tag.getName()));
        });
  }

  public static List<Branch> listed(Snapshot table) {
    return table.call("list the branches of", dataset -> dataset.branches().list());
  }

  private static String withoutBranch(String uri, String name) {
    return uri.substring(0, uri.length() - pathOf(name).length());
  }

  private static String pathOf(String name) {
    return "/" + FOLDER + "/" + name;
  }
}
