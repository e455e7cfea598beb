package org.lance.spark.core.store.ivf;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.lance.spark.core.store.page.Footer;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.Message;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.StoreFile;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.util.JsonUtils;

/** The metadata at the end of one of a vector index segment's two files. */
final class IndexFile {
  /** Holds the centroids, and any graphs. */
  static final String INDEX = "index.idx";

  /** Holds the rows of the lists. */
  static final String LISTS = "auxiliary.idx";

  private static final int TAIL_BYTES = 256 << 10;

  // The field numbers of FileDescriptor, Schema and Field in Lance's file.proto.
  private static final int SCHEMA = 1;
  private static final int ROWS = 2;
  private static final int FIELDS = 1;
  private static final int METADATA = 5;
  private static final int FIELD_NAME = 2;

  // Those of IVF in its index.proto.
  private static final int LENGTHS = 3;
  private static final int CENTROIDS = 4;

  private final StoreFile file;
  private final Footer footer;
  private final Message descriptor;

  private IndexFile(StoreFile file, Footer footer) {
    this.file = file;
    this.footer = footer;
    this.descriptor = buffer(0);
  }

  /** Returns nothing if the file has the format of early Lance releases. */
  static <T> Optional<T> read(
      TableLocation home, UUID segment, String name, Function<IndexFile, T> reader) {
    try (StoreFile file =
        StoreFile.find(home, pathOf(segment, name))
            .orElseThrow(() -> damaged(home, name + " is missing"))) {
      file.keepTail(TAIL_BYTES);
      Footer footer =
          Footer.of(file).orElseThrow(() -> damaged(home, name + " is cut short or damaged"));
      return footer.isEarly()
          ? Optional.empty()
          : Optional.of(
              Failures.attempt(
                  "read a vector index of", home, () -> reader.apply(new IndexFile(file, footer))));
    }
  }

  static String pathOf(UUID segment, String name) {
    return "_indices/" + segment + "/" + name;
  }

  static StoreException damaged(TableLocation home, String problem) {
    return new StoreException.Damaged(
        "Cannot read a vector index of the Lance table at " + home + ": its " + problem + ".",
        null);
  }

  long rows() {
    return descriptor.number(ROWS);
  }

  Set<String> columns() {
    return descriptor.message(SCHEMA).messages(FIELDS).stream()
        .map(field -> field.text(FIELD_NAME))
        .collect(toSet());
  }

  /** Returns the rows of this file that belong to each list. */
  List<Long> listSizes() {
    return ivf().numbers(LENGTHS);
  }

  Tensor centroids() {
    return new Tensor(ivf().message(CENTROIDS));
  }

  /** Returns a value of the schema's metadata that is a JSON object. */
  Map<String, Object> object(String key) {
    return JsonUtils.fromJson(metadata(key));
  }

  /** Returns one of the JSON objects in a value of the schema's metadata that is an array. */
  Map<String, Object> object(String key, int index) {
    List<?> texts =
        (List<?>) requireNonNull(JsonUtils.fromJson("{\"all\":" + metadata(key) + "}").get("all"));
    return JsonUtils.fromJson((String) texts.get(index));
  }

  private Message ivf() {
    return buffer(Integer.parseInt(metadata("lance:ivf")));
  }

  private String metadata(String key) {
    return descriptor.message(SCHEMA).messages(METADATA).stream()
        .filter(entry -> entry.text(1).equals(key))
        .findAny()
        .orElseThrow(() -> new IllegalStateException("its metadata has no " + key))
        .text(2);
  }

  Message buffer(int number) {
    return footer.buffer(file, number);
  }
}
