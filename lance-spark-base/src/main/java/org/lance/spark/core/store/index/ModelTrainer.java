package org.lance.spark.core.store.index;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.lance.Dataset;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.IndexType;
import org.lance.index.vector.IvfBuildParams;
import org.lance.index.vector.VectorTrainer;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.ivf.Quantizer;
import org.lance.spark.core.store.table.Snapshot;

/**
 * Trains a vector index's model on the driver, from a sample that tasks read. The sample arrives in
 * portions and goes to local disk, so the heap holds one portion at a time.
 */
final class ModelTrainer {
  private static final long PORTION_BYTES = 32 << 20;
  private static final long BATCH_BYTES = 8 << 20;

  /** A sample grows beyond this size only to give each centroid its minimum of vectors. */
  private static final long SAMPLE_BYTES = 1 << 30;

  private static final int MIN_VECTORS_PER_LIST = 32;

  private final Snapshot table;
  private final IndexRequest request;
  private final VectorIndexSettings settings;
  private final long vectorBytes;
  private final Set<Long> hashes = new HashSet<>();
  private final Random random = new Random(0);

  ModelTrainer(Snapshot table, IndexRequest request) {
    this.table = table;
    this.request = request;
    this.settings = request.vectorSettings(table);
    this.vectorBytes = (long) settings.dimension() * Float.BYTES;
  }

  VectorModel train(TaskRunner runner, int tasks) {
    try (ScratchVectors forCentroids = new ScratchVectors(settings.dimension());
        ScratchVectors forCodebook = new ScratchVectors(settings.dimension())) {
      long vectors = sample(runner, tasks, forCentroids, forCodebook);
      int lists = settings.lists(vectors);
      // Spark's UI shows only jobs, so an empty one says why the executors are about to be idle.
      runner.run(
          SegmentBuild.describeJob("Starting the driver's training of", request.name(), table),
          Boolean.class,
          List.of(() -> true));
      List<float[]> trained = centroids(forCentroids, Math.min(lists, forCentroids.size()));
      // With too few distinct vectors, lists that the user has asked for stay empty.
      List<float[]> centroids =
          IntStream.range(0, settings.hasChosenLists() ? lists : trained.size())
              .mapToObj(list -> trained.get(list % trained.size()))
              .toList();
      return new VectorModel(
          centroids, settings.sharedCodes() == 0 ? List.of() : codebook(forCodebook, centroids));
    }
  }

  /** Fills the samples with distinct vectors, and estimates how many rows have a vector. */
  private long sample(
      TaskRunner runner, int tasks, ScratchVectors forCentroids, ScratchVectors forCodebook) {
    long rows = table.countRows();
    long lists = settings.lists(rows);
    int codebookVectors = settings.sharedCodes() * VectorIndexSettings.VECTORS_PER_CODE;
    long affordable = Math.max(lists * MIN_VECTORS_PER_LIST, SAMPLE_BYTES / vectorBytes);
    long wanted =
        Math.max(codebookVectors, Math.min(lists * VectorIndexSettings.SAMPLE_RATE, affordable));
    long drawn = 0;
    long found = 0;
    while (found < wanted && drawn < rows) {
      long portion = Math.min(wanted - found, Math.max(1, PORTION_BYTES / (vectorBytes + 32)));
      // Where many rows have no vector, it takes more rows to fill a portion.
      long end =
          drawn
              + (long)
                  Math.min(
                      (double) (rows - drawn),
                      portion * Math.min(256, (drawn + 1.0) / (found + 1)));
      List<float[]> vectors = read(runner, tasks, drawn, end);
      drawn = end;
      found += vectors.size();
      List<float[]> distinct = vectors.stream().filter(vector -> hashes.add(hash(vector))).toList();
      forCentroids.add(distinct);
      forCodebook.add(distinct.stream().limit(codebookVectors - forCodebook.size()).toList());
    }
    return Math.round((double) found / drawn * rows);
  }

  /** Returns the vectors shuffled, so that the first of them are a fair sample too. */
  private List<float[]> read(TaskRunner runner, int tasks, long from, long to) {
    int batchRows = (int) Math.max(1, BATCH_BYTES / vectorBytes);
    List<TaskRunner.Task<float[][]>> parts = new ArrayList<>();
    for (int task = 0; task < tasks; task++) {
      parts.add(
          new SampleTask(
              table.ref(),
              request.column(),
              settings.metric(),
              batchRows,
              from + (to - from) * task / tasks,
              from + (to - from) * (task + 1) / tasks));
    }
    List<float[]> vectors = new ArrayList<>();
    runner
        .run("Sampling vectors to " + action() + " " + table.location(), float[][].class, parts)
        .forEach(part -> Collections.addAll(vectors, part));
    Collections.shuffle(vectors, random);
    return vectors;
  }

  private List<float[]> centroids(ScratchVectors sample, int lists) {
    float[] all =
        inLance(
            sample,
            dataset ->
                VectorTrainer.trainIvfCentroids(
                    dataset,
                    ScratchVectors.COLUMN,
                    new IvfBuildParams.Builder().setNumPartitions(lists).build(),
                    VectorIndexSettings.distanceType(settings.metric())));
    int length = settings.dimension();
    return IntStream.range(0, all.length / length)
        .mapToObj(list -> Arrays.copyOfRange(all, list * length, (list + 1) * length))
        .toList();
  }

  /**
   * Takes the codebook from an index of the sample. Lance's own trainer of codebooks fits the
   * vectors, though the codes stand for their differences from the centroids.
   */
  private List<float[]> codebook(ScratchVectors sample, List<float[]> centroids) {
    // Lance needs a vector for each code. With fewer, the centroids serve to fill the sample.
    if (sample.size() < settings.sharedCodes()) {
      sample.add(Collections.nCopies(settings.sharedCodes(), centroids.get(0)));
    }
    IndexOptions index =
        IndexOptions.builder(
                List.of(ScratchVectors.COLUMN),
                IndexType.IVF_PQ,
                IndexParams.builder().setVectorIndexParams(settings.forCodebook(centroids)).build())
            .build();
    UUID segment = inLance(sample, dataset -> dataset.createIndex(index)).uuid();
    return Quantizer.read(sample.table.location(), segment, false).orElseThrow().codebook();
  }

  private <T> T inLance(ScratchVectors sample, Function<Dataset, T> call) {
    try (Snapshot scratch = sample.table.open()) {
      return scratch.call(action(), call);
    }
  }

  private String action() {
    return "train the index " + request.name() + " on";
  }

  private static long hash(float[] vector) {
    long hash = 0;
    for (float element : vector) {
      // Adding zero makes -0.0 equal to 0.0.
      hash = Long.rotateLeft((hash + Float.floatToIntBits(element + 0f)) * 0x9E3779B97F4A7C15L, 29);
    }
    return hash;
  }
}
