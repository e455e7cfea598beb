package org.lance.spark.core.store.table;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.Serializable;
import java.net.URL;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.arrow.memory.BufferAllocator;
import org.jspecify.annotations.Nullable;
import org.lance.ReadOptions;
import org.lance.file.LanceFileReader;
import org.lance.file.LanceFileWriter;

/**
 * Where a table is, and how to open it. The options may hold secrets, so they are never printed.
 *
 * @param uri an absolute local path, or {@code scheme://authority/path}. The path is literal: it
 *     has no escapes, query or fragment
 * @param fixedOptions Lance's storage options, and the three sizes named below, which must be
 *     numbers
 * @param access gives further options that change over time, which the fixed ones override
 */
public record TableLocation(String uri, Map<String, String> fixedOptions, @Nullable Access access)
    implements Serializable {
  /** A source of storage options with credentials that expire. */
  public interface Access extends Serializable {
    Map<String, String> options();
  }

  /** An option that holds a sentence to add to the error of a failed request. */
  public static final String ACCESS_HINT = "__lance_access_hint";

  public static final String BLOCK_SIZE = "block_size";
  public static final String INDEX_CACHE_SIZE = "index_cache_size";
  public static final String METADATA_CACHE_SIZE = "metadata_cache_size";

  private static final Pattern URL =
      Pattern.compile(
          "([a-zA-Z][a-zA-Z0-9+.-]+):(?://([^/?#]*))?(/[^?#]*)?([?#].*)?", Pattern.DOTALL);
  private static final Pattern ESCAPES = Pattern.compile("(%\\p{XDigit}{2})+");
  private static final Pattern NOT_IN_KEYS = Pattern.compile("[^!-~]+");
  private static final Pattern PASSWORD = Pattern.compile("(?<=://)[^/@]*:[^/@]*@");
  private static final String LOCAL_WRITES = "file-object-store";
  private static final Set<String> LOCAL_SCHEMES = Set.of("file", "file+uring", LOCAL_WRITES);

  public TableLocation {
    fixedOptions = Map.copyOf(fixedOptions);
  }

  public TableLocation(String uri, Map<String, String> options) {
    this(uri, options, null);
  }

  /** Returns the location of a literal, absolute path. A local one has no authority. */
  public static TableLocation of(
      String scheme, String authority, String path, Map<String, String> options) {
    String store = scheme.toLowerCase(Locale.ROOT).replaceFirst("^s3[an]$", "s3");
    return new TableLocation(
        isLocal(store)
            ? Path.of(path).normalize().toString()
            : store + "://" + authority + path.replaceFirst("/+$", ""),
        options);
  }

  public static boolean isLocal(String scheme) {
    return LOCAL_SCHEMES.contains(scheme);
  }

  /**
   * Reads a location as Lance does, which is how catalogs return them: a URL loses its query and
   * fragment, and is decoded if it is local. Anything else is a local path.
   */
  public static TableLocation ofLanceUri(String text, Map<String, String> options) {
    Matcher url = URL.matcher(text);
    if (!url.matches() || (url.group(2) == null && url.group(3) == null)) {
      return of("file", "", Path.of(text).toAbsolutePath().toString(), options);
    }
    String path = requireNonNullElse(url.group(3), "/");
    return of(
        url.group(1),
        requireNonNullElse(url.group(2), ""),
        isLocal(url.group(1)) ? unescaped(path) : path,
        options);
  }

  /** Returns the options for a call to Lance. Do not keep them, since credentials may expire. */
  public Map<String, String> options() {
    return access == null ? fixedOptions : merged(access.options(), fixedOptions);
  }

  public TableLocation withOptions(Map<String, String> more) {
    return new TableLocation(uri, merged(fixedOptions, more), access);
  }

  /** Returns this location with all of its options taken from {@code source}. */
  public TableLocation through(Access source) {
    return new TableLocation(uri, Map.of(), source);
  }

  /** Returns another location in the same store. */
  public TableLocation withUri(String other) {
    return new TableLocation(other, fixedOptions, access);
  }

  /**
   * Returns the table's identity. In an object's key, Lance escapes spaces and all that is not
   * ASCII.
   */
  public TableId tableId() {
    return new TableId(
        uri.startsWith("/")
            ? uri
            : NOT_IN_KEYS.matcher(toString()).replaceAll(text -> escaped(text.group())));
  }

  /**
   * The path without its scheme, bucket and first slash, which is how Lance quotes it in errors.
   */
  String pathInStore() {
    return uri.replaceFirst("^([^/]+://[^/]*)?/+", "");
  }

  /** Returns this table's path relative to a folder, if the table is inside that folder. */
  public Optional<String> relativeTo(TableLocation folder) {
    String prefix = folder.uri + "/";
    return Optional.of(uri)
        .filter(path -> path.startsWith(prefix))
        .map(path -> path.substring(prefix.length()));
  }

  /** Returns the table's folder, if it is on a local disk. */
  public Optional<Path> localFolder() {
    return uri.startsWith("/") ? Optional.of(Path.of(uri)) : Optional.empty();
  }

  /** Returns the location as Spark takes it, whatever the default file system. */
  public String qualified() {
    return localFolder().isPresent() ? "file:" + uri : uri;
  }

  /**
   * Returns the URI through which Lance must write. Its writer for local paths loses the error of a
   * file's last write, and makes data files that only their owner can read. This scheme reaches the
   * same folder through its general object store client, which does neither, but reads more slowly.
   */
  public String uriForWriting() {
    return localFolder().isPresent() ? LOCAL_WRITES + "://" + escaped(uri) : uri;
  }

  /** Opens a data or index file, by its path relative to the table. */
  public LanceFileReader openFile(String path) throws IOException {
    // An empty file would abort the JVM. Lance reports a missing one.
    StoreFile.find(this, path).ifPresent(StoreFile::requireNotEmpty);
    return LanceFileReader.open(uri + "/" + path, options(), LanceRuntime.allocator());
  }

  /** Starts a data or index file, by its path relative to the table. */
  public LanceFileWriter createFile(String path, String format) throws IOException {
    BufferAllocator allocator = LanceRuntime.allocator();
    return LanceFileWriter.open(
        uriForWriting() + "/" + path, allocator, null, Optional.of(format), options());
  }

  ReadOptions.Builder readOptions() {
    ReadOptions.Builder read = new ReadOptions.Builder().setStorageOptions(options());
    size(BLOCK_SIZE).ifPresent(read::setBlockSize);
    size(INDEX_CACHE_SIZE).ifPresent(entries -> read.setIndexCacheSize(entries));
    size(METADATA_CACHE_SIZE).ifPresent(entries -> read.setMetadataCacheSize(entries));
    return read;
  }

  private static Map<String, String> merged(Map<String, String> base, Map<String, String> more) {
    Map<String, String> merged = new HashMap<>(base);
    merged.putAll(more);
    return merged;
  }

  private static String escaped(String path) {
    return URLEncoder.encode(path, StandardCharsets.UTF_8).replace("+", "%20").replace("%2F", "/");
  }

  /** Decodes the percent escapes of a URL's path. */
  public static String unescaped(String path) {
    return ESCAPES
        .matcher(path)
        .replaceAll(
            escapes ->
                Matcher.quoteReplacement(
                    URLDecoder.decode(escapes.group(), StandardCharsets.UTF_8)));
  }

  private Optional<Integer> size(String name) {
    return Optional.ofNullable(options().get(name)).map(text -> Integer.valueOf(text.strip()));
  }

  @Override
  public String toString() {
    return PASSWORD.matcher(uri).replaceAll("");
  }
}
