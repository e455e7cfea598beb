package org.lance.spark.core.store.write;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.fragment.DataFile;
import org.lance.spark.core.store.commit.Branches;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.slf4j.LoggerFactory;

/**
 * Deletes a table's files from its folder. A user chose that folder, so it may hold other files and
 * other tables too.
 */
public final class TableFolder {
  public static final String DEREGISTERED = ".lance-deregistered";

  private static final String DATA = "data";

  /** The versions go last, so that a DROP which fails halfway can be run again. */
  private static final List<String> SUBFOLDERS =
      List.of(
          "_deletions", "_indices", "_blobs", "_mem_wal", "_transactions", "_refs", "_versions");

  /** An early release's copy of the latest manifest, and a directory catalog's markers. */
  private static final List<String> FILES =
      List.of("_latest.manifest", ".lance-reserved", DEREGISTERED);

  /** The names that Lance's two writers give to a local file until it is complete. */
  private static final Pattern UNFINISHED = Pattern.compile("\\.tmp\\w{6}|.+\\.\\w+#\\d+");

  private TableFolder() {}

  /** Deletes the files of a table or of one branch, and the folders that this leaves empty. */
  static void clear(TableLocation table) throws IOException {
    Optional<Path> local = table.localFolder();
    if (local.isEmpty()) {
      clearInObjectStore(table);
      return;
    }
    Path folder = local.get();
    for (Path file : entriesOf(folder.resolve(DATA))) {
      if (isDataFile(file)) {
        deleteWithBlobs(file);
      }
    }
    for (String name : Stream.concat(FILES.stream(), SUBFOLDERS.stream()).toList()) {
      deleteTree(folder.resolve(name));
    }
    deleteIfEmpty(folder.resolve(DATA));
    deleteIfEmpty(folder.resolve(Branches.FOLDER));
    deleteIfEmpty(folder);
  }

  /** Deletes local fragments that will never be committed, so that a full disk has room again. */
  public static void discard(TableLocation table, WrittenFragments written) {
    try {
      for (Path folder : table.localFolder().stream().toList()) {
        for (FragmentMetadata fragment : written.metadata()) {
          for (DataFile file : fragment.getFiles()) {
            deleteWithBlobs(folder.resolve(DATA).resolve(file.getPath()));
          }
        }
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(TableFolder.class)
          .warn("A failed write has left files in {}, for VACUUM to delete.", table, e);
    }
  }

  /** Deletes a local branch that could not be written whole. */
  public static void discardBranch(TableLocation table, String name) {
    try {
      for (Path folder : table.localFolder().stream().toList()) {
        deleteTree(folder.resolve("_refs/branches/" + name + ".json"));
        deleteTree(folder.resolve(Branches.FOLDER).resolve(name));
      }
    } catch (IOException e) {
      throw Failures.classify("remove the unfinished branch " + name + " of", table, e);
    }
  }

  /** Whether a table's local folder has a file or a folder that Lance may not have put there. */
  public static boolean holdsOtherFiles(TableLocation table) {
    return table.localFolder().map(folder -> folder.toFile().listFiles()).stream()
        .flatMap(Arrays::stream)
        .anyMatch(
            entry ->
                entry.getName().equals(DATA)
                    ? !holdsOnlyDataFiles(entry)
                    : !SUBFOLDERS.contains(entry.getName()) && !FILES.contains(entry.getName()));
  }

  private static boolean holdsOnlyDataFiles(File folder) {
    File[] entries = folder.listFiles();
    return entries != null
        && Arrays.stream(entries)
            .map(File::toPath)
            .allMatch(entry -> isDataFile(entry) || isDataFile(Path.of(entry + ".lance")));
  }

  /** Whether a table was once committed in a local folder, though it may have no version left. */
  public static boolean hasHeldTable(TableLocation location) {
    return location.localFolder().filter(f -> Files.exists(f.resolve("_transactions"))).isPresent();
  }

  public static boolean isUnfinished(Path file) {
    return UNFINISHED.matcher(file.getFileName().toString()).matches();
  }

  /**
   * Deletes a file, and returns the bytes freed. A data file's blobs lie in a folder of its name.
   */
  public static long deleteWithBlobs(Path file) throws IOException {
    long bytes = 0;
    String name = file.getFileName().toString();
    if (name.endsWith(".lance")) {
      Path blobs = file.resolveSibling(name.substring(0, name.lastIndexOf('.')));
      for (Path blob : entriesOf(blobs)) {
        bytes += blob.toString().endsWith(".blob") ? deleteTree(blob) : 0;
      }
      deleteIfEmpty(blobs);
    }
    return bytes + deleteTree(file);
  }

  /** Deletes a file or a folder, if it exists, and returns its size. Links are not followed. */
  private static long deleteTree(Path path) throws IOException {
    try {
      BasicFileAttributes attributes =
          Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      long bytes = attributes.isDirectory() ? 0 : attributes.size();
      for (Path entry : attributes.isDirectory() ? entriesOf(path) : List.<Path>of()) {
        bytes += deleteTree(entry);
      }
      Files.delete(path);
      return bytes;
    } catch (NoSuchFileException e) {
      return 0;
    }
  }

  /** Lists a folder, or nothing if there is no such folder. */
  public static List<Path> entriesOf(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.toList();
    } catch (NoSuchFileException | NotDirectoryException e) {
      return List.of();
    }
  }

  private static boolean isDataFile(Path file) {
    return Files.isRegularFile(file) && (file.toString().endsWith(".lance") || isUnfinished(file));
  }

  private static void deleteIfEmpty(Path folder) throws IOException {
    if (Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS) && entriesOf(folder).isEmpty()) {
      Files.deleteIfExists(folder);
    }
  }

  /** Lance can neither list an object store nor delete one object, only all under a prefix. */
  private static void clearInObjectStore(TableLocation table) {
    String data = table.uri() + "/" + DATA;
    if (!Snapshot.exists(table.withUri(data))) {
      Dataset.drop(data, table.options());
    }
    SUBFOLDERS.forEach(name -> Dataset.drop(table.uri() + "/" + name, table.options()));
  }
}
