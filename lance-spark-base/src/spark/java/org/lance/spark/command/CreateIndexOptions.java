package org.lance.spark.command;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.lance.spark.config.NamedOptions;
import org.lance.spark.config.Options;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.store.index.IndexMethod;
import org.lance.spark.core.store.index.IndexParameters;

/** The options of CREATE INDEX: which ones each method takes, their ranges and their defaults. */
final class CreateIndexOptions {
  static final String TRAIN = "train";
  static final String NUM_SEGMENTS = "num_segments";

  private static final String BUILD_MODE = "build_mode";
  private static final String ROWS_PER_RANGE = "rows_per_range";
  private static final String NUMBER_OF_ITEMS = "number_of_items";
  private static final String PROBABILITY = "probability";
  private static final String ROWS_PER_ZONE = "rows_per_zone";
  private static final String ZONE_SIZE = "zone_size";
  private static final String METRIC = "metric";
  private static final String METRIC_TYPE = "metric_type";
  private static final String NUM_PARTITIONS = "num_partitions";
  private static final String NUM_SUB_VECTORS = "num_sub_vectors";
  private static final String NUM_BITS = "num_bits";
  private static final String M = "m";
  private static final String EF_CONSTRUCTION = "ef_construction";

  private enum BuildMode {
    FRAGMENT,
    RANGE
  }

  private CreateIndexOptions() {}

  static IndexParameters parse(IndexMethod method, NamedOptions options) {
    options.requireKnown(
        "The index method " + method.label(),
        Stream.concat(namesFor(method).stream(), Stream.of(TRAIN, NUM_SEGMENTS)).toList());
    return switch (method) {
      case ZONEMAP ->
          options
              .get(ROWS_PER_ZONE, Options::positiveInt)
              .map(IndexParameters.Zonemap::new)
              .orElse(IndexParameters.Zonemap.DEFAULT);
      case BTREE -> btree(options);
      case BITMAP, LABEL_LIST, NGRAM -> new IndexParameters.Plain(method);
      case BLOOMFILTER -> bloomFilter(options);
      case FTS, INVERTED -> TextIndexOptions.parse(options);
      default -> vector(method, options);
    };
  }

  private static List<String> namesFor(IndexMethod method) {
    return switch (method) {
      case ZONEMAP -> List.of(ROWS_PER_ZONE);
      case BTREE -> List.of(ZONE_SIZE, BUILD_MODE, ROWS_PER_RANGE);
      case BITMAP, LABEL_LIST, NGRAM -> List.of();
      case BLOOMFILTER -> List.of(NUMBER_OF_ITEMS, PROBABILITY);
      case FTS, INVERTED -> TextIndexOptions.NAMES;
      case IVF_FLAT -> List.of(METRIC, METRIC_TYPE, NUM_PARTITIONS);
      case IVF_PQ -> List.of(METRIC, METRIC_TYPE, NUM_PARTITIONS, NUM_SUB_VECTORS, NUM_BITS);
      case IVF_SQ, IVF_RQ -> List.of(METRIC, METRIC_TYPE, NUM_PARTITIONS, NUM_BITS);
      case IVF_HNSW_SQ ->
          List.of(METRIC, METRIC_TYPE, NUM_PARTITIONS, NUM_BITS, M, EF_CONSTRUCTION);
      case IVF_HNSW_PQ ->
          List.of(
              METRIC, METRIC_TYPE, NUM_PARTITIONS, NUM_SUB_VECTORS, NUM_BITS, M, EF_CONSTRUCTION);
    };
  }

  private static IndexParameters btree(NamedOptions options) {
    // These two only tune the lance-format connector's build, so they are checked and not used.
    options.choice(BUILD_MODE, BuildMode.class);
    options.get(ROWS_PER_RANGE, Options::positiveLong);
    // A btree's "zone" is one of its pages, in rows.
    return new IndexParameters.BTree(options.integer(ZONE_SIZE, 1, 1 << 24).orElse(4096));
  }

  private static IndexParameters bloomFilter(NamedOptions options) {
    IndexParameters.BloomFilter defaults = IndexParameters.BloomFilter.DEFAULT;
    double probability = options.get(PROBABILITY, Options::number).orElse(defaults.probability());
    if (probability < 1e-9 || probability >= 1) {
      throw Options.invalid(PROBABILITY, Double.toString(probability), "from 1e-9 to below 1");
    }
    return new IndexParameters.BloomFilter(
        options.get(NUMBER_OF_ITEMS, Options::positiveInt).orElse(defaults.items()), probability);
  }

  /**
   * Parses a vector index's options. Some values outside these ranges make Lance panic, which
   * aborts the JVM. A size that is left null is chosen from the table's data when the index is
   * built.
   */
  private static IndexParameters vector(IndexMethod method, NamedOptions options) {
    int links = options.integer(M, 4, 512).orElse(20);
    return new IndexParameters.Vector(
        method,
        metric(options.values()),
        options.integer(NUM_PARTITIONS, 1, 1 << 20).orElse(null),
        options.get(NUM_SUB_VECTORS, Options::positiveInt).orElse(null),
        bits(method, options),
        links,
        options.integer(EF_CONSTRUCTION, links, 10_000).orElse(Math.max(links, 150)));
  }

  private static Metric metric(Map<String, String> options) {
    if (options.containsKey(METRIC) && options.containsKey(METRIC_TYPE)) {
      throw new IllegalArgumentException(
          METRIC + " and " + METRIC_TYPE + " are one option; give only one of them.");
    }
    return Options.metric(options.getOrDefault(METRIC, options.getOrDefault(METRIC_TYPE, "l2")));
  }

  private static int bits(IndexMethod method, NamedOptions options) {
    if (method != IndexMethod.IVF_PQ && method != IndexMethod.IVF_HNSW_PQ) {
      int onlyValue = method == IndexMethod.IVF_RQ ? 1 : 8;
      return options.integer(NUM_BITS, onlyValue, onlyValue).orElse(onlyValue);
    }
    int bits = options.integer(NUM_BITS, 4, 8).orElse(8);
    if (bits != 4 && bits != 8) {
      throw Options.invalid(NUM_BITS, Integer.toString(bits), "4 or 8");
    }
    return bits;
  }
}
