package org.lance.spark.core.store.ivf;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableId;
import org.lance.spark.core.store.table.TableLocation;

/**
 * The layout of one segment of an IVF index, from the segment's own files.
 *
 * @param centroids one instance for all of a table's segments that have the same ones. Empty if the
 *     segment has the format of early Lance releases
 * @param listStarts the first row of each list in the segment's {@link ListFile}, followed by the
 *     total number of rows
 */
public record IvfLayout(
    String type, String metric, List<float[]> centroids, List<Integer> listStarts) {
  /** What is cached for each segment. The centroids are cached apart. */
  private record Outline(
      String type, String metric, Optional<Tensor.Key> centroids, List<Integer> listStarts) {}

  private record Key(TableId table, UUID segment) implements MetadataCache.Key<Outline> {
    @Override
    public long bytesOf(Outline outline) {
      return 24L * outline.listStarts.size();
    }
  }

  /** Reads several segments at once, as each takes several requests to an object store. */
  public static List<IvfLayout> ofAll(Snapshot table, List<IndexSegment> segments) {
    return segments.parallelStream()
        .map(each -> of(table, each.name(), Manifest.homeOf(table, each.base()), each.uuid()))
        .toList();
  }

  /** Returns the layout of a segment, whose files are in the table at {@code home}. */
  public static IvfLayout of(Snapshot table, String index, TableLocation home, UUID segment) {
    Outline outline =
        table.cached(
            new Key(home.tableId(), segment),
            () ->
                IndexFile.read(
                        home, segment, IndexFile.INDEX, file -> outline(table, home, segment, file))
                    .orElseGet(() -> fromStatistics(table, index, segment)));
    Supplier<List<float[]>> reread =
        () ->
            IndexFile.read(home, segment, IndexFile.INDEX, file -> file.centroids().rows())
                .orElseThrow();
    return new IvfLayout(
        outline.type,
        outline.metric,
        outline.centroids.map(key -> table.cached(key, reread)).orElse(List.of()),
        outline.listStarts);
  }

  public int lists() {
    return listStarts.size() - 1;
  }

  public int rows() {
    return listStarts.get(lists());
  }

  public int listSize(int list) {
    return listStarts.get(list + 1) - listStarts.get(list);
  }

  public boolean isQuantized() {
    return !type.endsWith("FLAT");
  }

  public boolean hasGraph() {
    return type.contains("HNSW");
  }

  /**
   * Whether the index stores the table's vectors unchanged. A flat cosine index does not: it stores
   * normalized vectors, in which a null element has become a number.
   */
  public boolean storesOriginalVectors() {
    return !isQuantized() && !metric.equals("cosine");
  }

  /**
   * Whether Lance's own search of this index has poor recall. With the inner product, it finds
   * under half of the neighbours from SQ codes, and misses some in an HNSW graph.
   */
  public boolean lanceSearchesBadly() {
    return (type.endsWith("SQ") || hasGraph()) && metric.equals("dot");
  }

  private static Outline outline(Snapshot table, TableLocation home, UUID segment, IndexFile file) {
    ListFileSummary lists = ListFileSummary.of(home, segment);
    if (lists.columns().isEmpty()) {
      throw IndexFile.damaged(home, IndexFile.LISTS + " is missing, cut short or damaged");
    }
    Tensor centroids = file.centroids();
    Tensor.Key key = centroids.keyIn(home.tableId());
    table.cached(key, centroids::rows);
    Map<String, Object> index = file.object("lance:index");
    return new Outline(
        (String) field(index, "type"),
        (String) field(index, "distance_type"),
        Optional.of(key),
        starts(lists.listSizes()));
  }

  /** Only for early formats: the statistics go through JSON, with every segment's centroids. */
  private static Outline fromStatistics(Snapshot table, String index, UUID segment) {
    return table.call(
        "read the index " + index + " of",
        dataset -> {
          Object found =
              ((List<?>) field(dataset.getIndexStatistics(index), "indices"))
                  .stream()
                      .filter(each -> field(each, "uuid").equals(segment.toString()))
                      .findAny()
                      .orElseThrow(
                          () -> new IllegalStateException("its statistics leave out a segment"));
          List<?> lists = (List<?>) field(found, "partitions");
          return new Outline(
              (String) field(found, "index_type"),
              (String) field(found, "metric_type"),
              Optional.empty(),
              starts(lists.stream().map(list -> (Number) field(list, "size")).toList()));
        });
  }

  /** Lance's file reader takes row numbers as ints. */
  private static List<Integer> starts(List<? extends Number> sizes) {
    List<Integer> starts = new ArrayList<>(List.of(0));
    sizes.forEach(
        size -> starts.add(Math.toIntExact(starts.get(starts.size() - 1) + size.longValue())));
    return List.copyOf(starts);
  }

  private static Object field(Object object, String name) {
    return requireNonNull(((Map<?, ?>) object).get(name), "its metadata has no " + name);
  }
}
