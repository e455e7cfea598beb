package org.lance.spark.core.store.index;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.lance.index.DistanceType;
import org.lance.index.vector.HnswBuildParams;
import org.lance.index.vector.IvfBuildParams;
import org.lance.index.vector.PQBuildParams;
import org.lance.index.vector.RQBuildParams;
import org.lance.index.vector.SQBuildParams;
import org.lance.index.vector.VectorIndexParams;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.table.Snapshot;

/**
 * Adapts a vector index's parameters to its column. It chooses the defaults that depend on the
 * data, and rejects values that would make Lance panic, which aborts the JVM.
 */
public final class VectorIndexSettings {
  /** The training vectors for each centroid, which is Lance's default. */
  static final int SAMPLE_RATE = 256;

  /**
   * With 20 iterations, this is a tenth of the work of Lance's default training of a codebook,
   * which takes over five minutes for 784 dimensions.
   */
  static final int VECTORS_PER_CODE = 64;

  /**
   * Above this many rows, every row is assumed to have a vector, since counting the non-null
   * vectors reads them all.
   */
  private static final long MAX_ROWS_TO_COUNT = 100_000;

  /** In graphs of half as many rows, Lance's search loses a tenth of its recall. */
  private static final int MIN_ROWS_PER_GRAPH = 75;

  private final ColumnPath column;
  private final IndexParameters.Vector parameters;
  private final int dimension;
  private final boolean isFloat32;
  private final int subVectors;
  private final boolean needsSampling;

  VectorIndexSettings(ColumnPath column, IndexParameters.Vector parameters, Snapshot snapshot) {
    Field field = Columns.find(snapshot.schema(), column).orElseThrow();
    this.column = column;
    this.parameters = parameters;
    if (!(field.getType() instanceof ArrowType.FixedSizeList list)
        || !(field.getChildren().get(0).getType() instanceof ArrowType.FloatingPoint element)) {
      throw new IllegalArgumentException(
          "An "
              + parameters.method().label()
              + " index needs a vector column of floats, but "
              + column
              + " is not one. Create the table with TBLPROPERTIES ('"
              + column
              + ".arrow.fixed-size-list.size' = '<length>').");
    }
    this.dimension = list.getListSize();
    this.isFloat32 = element.getPrecision() == FloatingPointPrecision.SINGLE;
    this.subVectors = parameters.method().hasPqCodes() ? chooseSubVectors() : 0;
    this.needsSampling = isMisspeltByLance(snapshot, column);
    if (parameters.method() == IndexMethod.IVF_RQ && dimension % Byte.SIZE != 0) {
      throw new IllegalArgumentException(
          "An ivf_rq index needs vectors whose length is a multiple of 8, but those of "
              + column
              + " have "
              + dimension
              + ". Use ivf_sq.");
    }
  }

  /** Lance filters out a column's NULL vectors by its name in lower case, and then fails. */
  static boolean isMisspeltByLance(Snapshot table, ColumnPath column) {
    return Columns.find(table.schema(), column).orElseThrow().isNullable()
        && !column.toString().equals(column.toString().toLowerCase(Locale.ROOT));
  }

  public static DistanceType distanceType(Metric metric) {
    return switch (metric) {
      case L2 -> DistanceType.L2;
      case COSINE -> DistanceType.Cosine;
      case DOT -> DistanceType.Dot;
    };
  }

  int dimension() {
    return dimension;
  }

  /** Lance's Java API takes centroids as 32-bit floats, and refuses them for other vectors. */
  boolean takesCentroids() {
    return isFloat32;
  }

  /**
   * Given a codebook for the inner product, Lance codes each sub-vector by the largest product and
   * not by the nearest code. That loses most of the recall, and so does its own extension of such
   * an index.
   */
  boolean isCodedWronglyInSegments() {
    return parameters.method().hasPqCodes() && metric() == Metric.DOT;
  }

  boolean hasChosenLists() {
    return parameters.lists() != null;
  }

  Metric metric() {
    return parameters.metric();
  }

  /** The number of codes for each sub-vector in the codebook that segments share, or 0. */
  int sharedCodes() {
    return isCodedWronglyInSegments() ? 0 : codes();
  }

  /**
   * Returns the number of lists for so many vectors, which must be enough to train on. By default
   * there are sqrt(n), which balances ranking the centroids against scanning the lists.
   */
  int lists(long vectors) {
    int lists = listsAsked(vectors);
    requireVectors(vectors, 1, "Insert the rows first");
    requireVectors(vectors, lists, "Lower num_partitions");
    requireVectors(vectors, codes(), "Use ivf_flat for a table this small");
    return lists;
  }

  /** Returns the rows that a segment should have. With HNSW, it has a graph for each list. */
  long minSegmentRows(long tableRows) {
    return parameters.method().hasGraph() ? (long) MIN_ROWS_PER_GRAPH * listsAsked(tableRows) : 0;
  }

  /** Lance aborts the JVM on a codebook that is too short. */
  boolean fits(VectorModel model) {
    return !model.centroids().isEmpty()
        && model.centroids().get(0).length == dimension
        && VectorModel.flat(model.codebook()).length == sharedCodes() * dimension;
  }

  /** Whether Lance can sample a segment of so many rows, which it does for SQ codes. */
  boolean canBuildSegmentOf(long rows) {
    return !(parameters.method().hasSqCodes() && needsSampling && rows <= 1 << parameters.bits());
  }

  /** Returns the parameters with which Lance builds a whole index, and trains its codes. */
  VectorIndexParams forTable(Snapshot table, @Nullable VectorModel model) {
    long rows = table.countRows();
    int lists =
        lists(
            rows > MAX_ROWS_TO_COUNT
                ? rows
                : table.call(
                    "count the vectors of",
                    dataset -> dataset.countRows(LanceNames.inFilter(column) + " IS NOT NULL")));
    return params(
        model == null
            ? new IvfBuildParams.Builder()
                .setNumPartitions(lists)
                .setSampleRate(sampleRate(SAMPLE_RATE, lists, rows))
            : ivf(model.centroids()),
        () -> productQuantizer().setSampleRate(sampleRate(VECTORS_PER_CODE, codes(), rows)),
        rows);
  }

  /** Returns the parameters with which Lance builds a segment of so many rows. */
  VectorIndexParams forSegment(VectorModel model, long rows) {
    if (!fits(model)) {
      throw new IllegalStateException("The centroids or the codebook do not fit " + column);
    }
    return params(
        ivf(model.centroids()),
        () -> productQuantizer().setCodebook(VectorModel.flat(model.codebook())),
        rows);
  }

  /** Returns the parameters of an IVF_PQ index for which Lance trains only the codebook. */
  VectorIndexParams forCodebook(List<float[]> centroids) {
    return new VectorIndexParams.Builder(ivf(centroids).build())
        .setDistanceType(distanceType(metric()))
        .setPqParams(productQuantizer().build())
        .build();
  }

  private int listsAsked(long vectors) {
    return requireNonNullElse(parameters.lists(), (int) Math.round(Math.sqrt((double) vectors)));
  }

  private int codes() {
    return parameters.method().hasPqCodes() ? 1 << parameters.bits() : 0;
  }

  private VectorIndexParams params(
      IvfBuildParams.Builder ivf, Supplier<PQBuildParams.Builder> productQuantizer, long rows) {
    IndexMethod method = parameters.method();
    VectorIndexParams.Builder params =
        new VectorIndexParams.Builder(ivf.build()).setDistanceType(distanceType(metric()));
    if (method.hasPqCodes()) {
      params.setPqParams(productQuantizer.get().build());
    } else if (method.hasSqCodes()) {
      params.setSqParams(
          new SQBuildParams.Builder()
              .setNumBits((short) parameters.bits())
              .setSampleRate(sampleRate(SAMPLE_RATE, 1 << parameters.bits(), rows))
              .build());
    } else if (method == IndexMethod.IVF_RQ) {
      params.setRqParams(new RQBuildParams.Builder().setNumBits((byte) parameters.bits()).build());
    }
    if (method.hasGraph()) {
      params.setHnswParams(
          new HnswBuildParams.Builder()
              .setM(parameters.links())
              .setEfConstruction(parameters.efConstruction())
              .build());
    }
    return params.build();
  }

  /**
   * Returns the number of training vectors for each centroid or code. Lance uses its misspelt
   * filter only if these would be all of the rows, so such a sample is made smaller.
   */
  private int sampleRate(int usual, int codes, long rows) {
    if (needsSampling && rows <= codes) {
      throw new IllegalArgumentException(
          "On a nullable column with a capital letter in its name, this "
              + parameters.method().label()
              + " index needs more than "
              + codes
              + " rows. Insert more rows, or rename "
              + column
              + ".");
    }
    return needsSampling ? (int) Math.min(usual, (rows - 1) / codes) : usual;
  }

  private static IvfBuildParams.Builder ivf(List<float[]> centroids) {
    return new IvfBuildParams.Builder()
        .setNumPartitions(centroids.size())
        .setCentroids(VectorModel.flat(centroids));
  }

  private PQBuildParams.Builder productQuantizer() {
    return new PQBuildParams.Builder()
        .setNumSubVectors(subVectors)
        .setNumBits(parameters.bits())
        .setSampleRate(VECTORS_PER_CODE)
        .setMaxIters(20);
  }

  private int chooseSubVectors() {
    int bits = parameters.bits();
    // Four-bit codes are stored in pairs.
    IntPredicate fits = count -> dimension % count == 0 && (bits == 8 || count % 2 == 0);
    int chosen =
        requireNonNullElse(
            parameters.subVectors(),
            IntStream.rangeClosed(Math.max(Math.min(dimension, 4), dimension / 8), dimension)
                .filter(fits)
                .findFirst()
                .orElse(dimension));
    if (!fits.test(chosen)) {
      throw new IllegalArgumentException(
          "num_sub_vectors must be "
              + (bits == 8 ? "a" : "an even")
              + " divisor of the vectors' length, "
              + dimension
              + ", but is '"
              + chosen
              + "'.");
    }
    return chosen;
  }

  private void requireVectors(long vectors, int needed, String advice) {
    if (vectors < needed) {
      throw new IllegalArgumentException(
          "This "
              + parameters.method().label()
              + " index is trained on at least "
              + needed
              + " vectors, but "
              + column
              + " has "
              + vectors
              + ". "
              + advice
              + ".");
    }
  }
}
