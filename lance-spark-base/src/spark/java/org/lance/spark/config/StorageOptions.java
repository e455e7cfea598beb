package org.lance.spark.config;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.core.store.table.TableLocation;

/**
 * Selects the options that go to Lance's object store client. Lance's own names for them have no
 * common prefix.
 */
public final class StorageOptions {
  private static final String PREFIX = "storage.";
  private static final Set<String> SIZES =
      Set.of(
          TableLocation.BLOCK_SIZE,
          TableLocation.INDEX_CACHE_SIZE,
          TableLocation.METADATA_CACHE_SIZE);

  private StorageOptions() {}

  /** Returns a catalog's options that start with {@code storage.}, without that prefix. */
  public static Map<String, String> ofCatalog(Map<String, String> options) {
    return pick(options, name -> name.startsWith(PREFIX));
  }

  /**
   * Returns all options of a read or a write except those that choose the table, since Lance
   * ignores unknown ones.
   */
  public static Map<String, String> ofStatement(Map<String, String> options) {
    return pick(
        options,
        name ->
            Stream.of(
                    "path", OptionMap.BRANCH, ReadOptions.STABLE_SPLITS, WriteOptions.STREAM_BATCH)
                .noneMatch(own -> Spelling.same(own, name)));
  }

  /**
   * Returns the branch of a table that the options of a read or a write name, or else the table.
   */
  public static TableLocation onBranch(TableLocation table, CaseInsensitiveStringMap options) {
    return new OptionMap(options).locate(table);
  }

  private static Map<String, String> pick(Map<String, String> options, Predicate<String> wanted) {
    Map<String, String> storage = new HashMap<>();
    options.forEach(
        (key, value) -> {
          if (value != null && wanted.test(key)) {
            String name = key.startsWith(PREFIX) ? key.substring(PREFIX.length()) : key;
            if (SIZES.contains(name)) {
              Options.positiveInt(name, value);
            }
            storage.put(name, value);
          }
        });
    return storage;
  }
}
