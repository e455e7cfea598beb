package org.lance.spark.core.store.index;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.file.LanceFileReader;
import org.lance.index.IndexType;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.store.ivf.IvfLayout;
import org.lance.spark.core.store.ivf.ListFileSummary;
import org.lance.spark.core.store.ivf.Quantizer;
import org.lance.spark.core.store.ivf.Training;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableId;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.util.JsonUtils;

/** Works out the request that would build an existing index again. */
public final class StoredRequests {
  private record TextKey(TableId table, UUID segment)
      implements MetadataCache.Key<IndexParameters.Text> {
    @Override
    public long bytesOf(IndexParameters.Text text) {
      return 4L * text.settings().toString().length();
    }
  }

  private StoredRequests() {}

  /** Returns nothing for a kind of index that the connector does not build. */
  static Optional<IndexRequest> of(Snapshot table, List<IndexSegment> index) {
    IndexSegment first = index.get(0);
    return Optional.ofNullable(first.isVector() ? vector(table, index) : scalar(table, first))
        .map(parameters -> new IndexRequest(first.name(), first.columns().get(0), parameters));
  }

  private static @Nullable IndexParameters scalar(Snapshot table, IndexSegment index) {
    if (index.isZonemap()) {
      return new IndexParameters.Zonemap(
          ((Number) statistic(table, index, "rows_per_zone")).intValue());
    }
    if (index.is(IndexType.BTREE)) {
      return new IndexParameters.BTree(
          Integer.parseInt(
              metadataOf(table, index, "page_lookup.lance").getOrDefault("batch_size", "4096")));
    }
    if (index.is(IndexType.BLOOM_FILTER)) {
      return new IndexParameters.BloomFilter(
          ((Number) statistic(table, index, "number_of_items")).intValue(),
          ((Number) statistic(table, index, "probability")).doubleValue());
    }
    if (index.isText()) {
      return Columns.find(table.schema(), index.columns().get(0))
          .filter(ScalarSettings::holdsText)
          .map(column -> text(table, index))
          .orElse(null);
    }
    return Stream.of(IndexMethod.BITMAP, IndexMethod.LABEL_LIST, IndexMethod.NGRAM)
        .filter(method -> index.is(method.type))
        .findAny()
        .map(IndexParameters.Plain::new)
        .orElse(null);
  }

  public static IndexParameters.Text text(Snapshot table, IndexSegment index) {
    return table.cached(
        new TextKey(table.id().table(), index.uuid()),
        () -> {
          Map<String, Object> settings =
              JsonUtils.fromJson(metadataOf(table, index, "metadata.lance").get("params"));
          settings.values().removeIf(Objects::isNull);
          return new IndexParameters.Text(settings);
        });
  }

  private static @Nullable IndexParameters vector(Snapshot table, List<IndexSegment> index) {
    IndexSegment segment = VectorModel.largestOf(table, index);
    TableLocation home = Manifest.homeOf(table, segment.base());
    IvfLayout layout = IvfLayout.of(table, segment.name(), home, segment.uuid());
    Optional<IndexMethod> method =
        Arrays.stream(IndexMethod.values())
            .filter(known -> known.name().equals(layout.type()))
            .findAny();
    Optional<Metric> metric = Metric.named(layout.metric());
    Field column = Columns.find(table.schema(), segment.columns().get(0)).orElseThrow();
    // A column with several vectors in each row is a plain list.
    if (method.isEmpty()
        || metric.isEmpty()
        || !(column.getType() instanceof ArrowType.FixedSizeList)) {
      return null;
    }
    Quantizer codes =
        ListFileSummary.of(table, segment).columns().isEmpty()
            ? Quantizer.ofStatistics((Map<?, ?>) statistic(table, segment, "sub_index"))
            : Quantizer.read(home, segment.uuid(), method.get().hasGraph()).orElseThrow();
    int lists = Training.of(index).map(Training::chosenLists).orElse(layout.lists());
    return new IndexParameters.Vector(
        method.get(),
        metric.get(),
        lists > 0 && lists <= table.countRows() ? lists : null,
        codes.subVectors(),
        codes.bits(),
        codes.links(),
        codes.efConstruction());
  }

  private static Map<String, String> metadataOf(Snapshot table, IndexSegment index, String file) {
    TableLocation home = Manifest.homeOf(table, index.base());
    return Failures.attempt(
        "read the index " + index.name() + " of",
        table.location(),
        () -> {
          try (LanceFileReader reader = home.openFile(index.pathOf(file))) {
            return reader.schema().getCustomMetadata();
          }
        });
  }

  /** Returns one of the statistics of the index's first segment. */
  private static Object statistic(Snapshot table, IndexSegment index, String name) {
    Map<String, Object> statistics =
        table.call(
            "read the index " + index.name() + " of",
            dataset -> dataset.getIndexStatistics(index.name()));
    Map<?, ?> first = (Map<?, ?>) ((List<?>) requireNonNull(statistics.get("indices"))).get(0);
    return requireNonNull(first.get(name));
  }
}
