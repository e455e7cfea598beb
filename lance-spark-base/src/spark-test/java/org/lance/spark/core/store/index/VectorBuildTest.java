package org.lance.spark.core.store.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.ivf.IvfLayout;
import org.lance.spark.core.store.ivf.Training;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.FaultyStore;
import org.lance.spark.testing.Jobs;
import org.lance.spark.testing.LogLines;
import org.lance.spark.testing.OtherWriter;
import org.lance.spark.testing.SparkSuite;
import org.lance.spark.testing.Vectors;

/** Vector indexes that tasks build, extend and train again, as Lance's own search finds them. */
class VectorBuildTest extends SparkSuite {
  private static final int LENGTH = 16;
  private static final Vectors DOCS = Vectors.clustered(3000, LENGTH, 1);
  private static final List<float[]> QUERIES = Vectors.clustered(40, LENGTH, 2).all();

  @BeforeEach
  void useTasks() {
    set("spark.lance.index.minRowsPerTask", 400);
    DOCS.frame(spark).createOrReplaceTempView("docs");
  }

  private void create(String properties, String query) {
    sql(
        "CREATE OR REPLACE TABLE t TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '%d' %s) AS %s",
        LENGTH, properties, query);
  }

  private void create(int rows) {
    create("", "SELECT /*+ REPARTITION(4, id) */ * FROM docs WHERE id < " + rows);
  }

  private <T> T inspect(String table, Function<Snapshot, T> read) {
    try (Snapshot latest = Snapshot.latest(new TableLocation(pathOf(table), Map.of()))) {
      return read.apply(latest);
    }
  }

  private List<UUID> segments() {
    return inspect("t", t -> t.indexSegments().stream().map(IndexSegment::uuid).toList());
  }

  private List<IvfLayout> layouts() {
    return inspect("t", t -> IvfLayout.ofAll(t, t.indexSegments()));
  }

  /** The centroids, which all segments must share. */
  private Object[] centroids() {
    List<IvfLayout> layouts = layouts();
    Object[] first = layouts.get(0).centroids().toArray();
    assertThat(layouts).allMatch(each -> Arrays.deepEquals(each.centroids().toArray(), first));
    return first;
  }

  private double recall(String metric) {
    return new LanceSearch(otherWriter("t"), metric, 8).recall(QUERIES);
  }

  private List<String> optimizeIndex() {
    return LogLines.warningsOf(() -> sql("ALTER TABLE t OPTIMIZE INDEX i"));
  }

  private List<String> jobsOf(String statement) throws TimeoutException {
    return Jobs.of(spark, statement).stream()
        .map(job -> job.replace(" on " + pathOf("t") + " in", ":").replace(" tasks", ""))
        .toList();
  }

  /**
   * Each floor is below the recall of an index that Lance builds in one piece, by its variation.
   */
  @ParameterizedTest
  @CsvSource({
    "ivf_flat, dot, 0.97, 4",
    "ivf_sq, l2, 0.9, 4",
    "ivf_rq, cosine, 0.37, 4",
    "ivf_pq, l2, 0.6, 4",
    "ivf_pq, dot, 0.4, 1",
    "ivf_hnsw_sq, cosine, 0.88, 2",
    "ivf_hnsw_pq, cosine, 0.6, 2"
  })
  void recallHoldsThroughEachStep(String method, String metric, double floor, int segments) {
    create(2000);
    sql(
        "ALTER TABLE t CREATE INDEX i USING %s (v) WITH (metric = '%s', num_partitions = 20)",
        method, metric);
    Object[] centroids = centroids();

    sql("INSERT INTO t SELECT /*+ REPARTITION(4, id) */ * FROM docs WHERE id >= 2000");
    assertThat(optimizeIndex()).isEmpty();

    assertThat(segments()).hasSize(segments);
    assertThat(recall(metric)).isGreaterThan(floor);

    sql("OPTIMIZE t");

    assertThat(layouts().stream().mapToInt(IvfLayout::rows).sum()).isEqualTo(3000);
    assertThat(centroids()).isEqualTo(centroids);
    assertThat(recall(metric)).isGreaterThan(floor);
  }

  @EverySpark
  @Test
  void sparksUiNamesEachStep() throws TimeoutException {
    create(1000);
    assertThat(jobsOf("ALTER TABLE t CREATE INDEX i USING ivf_pq (v) WITH (num_bits = 4)"))
        .containsExactly(
            "Sampling vectors to train the index i: 2",
            "Starting the driver's training of the index i: 1",
            "Building the index i: 2");
    List<UUID> old = segments();
    sql("INSERT INTO t SELECT /*+ REPARTITION(2) */ * FROM docs WHERE id >= 2000");

    assertThat(jobsOf("ALTER TABLE t OPTIMIZE INDEX i"))
        .containsExactly("Extending the index i: 2");
    assertThat(segments()).hasSize(4).containsAll(old);
    assertThat(jobsOf("OPTIMIZE t")).startsWith("Joining segments of the index i: 1");
  }

  @Test
  void oneTaskBuildsAndExtendsAnIndexOfFloat16() throws TimeoutException {
    assumeFalse(isSpark3());
    create(", 'v.arrow.float16' = 'true'", "SELECT * FROM docs WHERE id < 2000");
    assertThat(jobsOf("ALTER TABLE t CREATE INDEX i USING ivf_sq (v)"))
        .containsExactly("Building the index i: 1");
    Object[] centroids = centroids();
    sql("INSERT INTO t SELECT * FROM docs WHERE id >= 2000");

    assertThat(jobsOf("ALTER TABLE t OPTIMIZE INDEX i"))
        .containsExactly("Extending the index i: 1");
    assertThat(centroids()).isEqualTo(centroids);
    assertThat(recall("l2")).isGreaterThan(0.9);

    sql("UPDATE t SET v = transform(v, x -> x + 8)");
    assertThat(optimizeIndex()).singleElement().asString().contains("retrain = true");
    sql("ALTER TABLE t OPTIMIZE INDEX i WITH (retrain = true)");
    assertThat(optimizeIndex()).isEmpty();
  }

  /** OPTIMIZE keeps the segments of a table that is larger than a fragment, and remaps them. */
  @ParameterizedTest
  @CsvSource({
    "ivf_pq, false",
    "ivf_hnsw_pq, false",
    "ivf_pq, true",
    "ivf_rq, false",
    "ivf_rq, true"
  })
  void segmentsSurviveACompaction(String method, boolean stableRowIds) {
    create(
        ", enable_stable_row_ids = " + stableRowIds,
        "SELECT /*+ REPARTITION(4, id) */ * FROM docs");
    sql("ALTER TABLE t CREATE INDEX i USING %s (v) WITH (num_partitions = 20)", method);
    double before = recall("l2");
    sql("OPTIMIZE t WITH (target_rows_per_fragment = 2000)");

    assertThat(otherWriter("t").fragmentCount()).isEqualTo(2);
    assertThat(recall("l2")).isGreaterThan(before - 0.08);
    assertThat(Training.of(inspect("t", Snapshot::indexSegments))).isPresent();
  }

  @ParameterizedTest
  @ValueSource(strings = {"array_repeat(0F, 16)", "transform(v, x -> x / 10)", "NULL"})
  void rowsOfANarrowRangeGetNoSqSegmentOfTheirOwn(String vector) {
    create(2000);
    sql("ALTER TABLE t CREATE INDEX i USING ivf_sq (v) WITH (num_partitions = 4)");
    sql("INSERT INTO t SELECT id, %s FROM docs WHERE id < 300", vector);
    optimizeIndex();

    assertThat(recall("l2")).isGreaterThan(0.9);
    assertThat(rows("SHOW INDEXES FROM t")).singleElement().asString().endsWith(",2300,0,0]");
  }

  @ParameterizedTest
  @CsvSource({
    "ivf_pq, l2, 1",
    "ivf_hnsw_pq, cosine, 3",
    "ivf_rq, l2, 30",
    "ivf_flat, l2, 301",
    "ivf_pq, dot, 2",
    "ivf_sq, l2, 1"
  })
  void equalVectorsShareAList(String method, String metric, int distinct) {
    create("", "SELECT d.* FROM range(0, 1200, 1, 2) r JOIN docs d ON d.id = r.id % " + distinct);
    sql(
        "ALTER TABLE t CREATE INDEX i USING %s (v) WITH (num_partitions = 300, metric = '%s')",
        method, metric);

    assertThat(centroids()).hasSize(300);
    assertThat(layouts().stream().mapToInt(IvfLayout::rows).sum()).isEqualTo(1200);
    assertThat(optimizeIndex()).isEmpty();
  }

  @Test
  void rowsWithoutAUsableVectorAreNotTrainedOn() {
    create(
        "",
        "SELECT r.id, CASE WHEN d.id = 0 THEN array_repeat(float('nan'), 16) ELSE v END v"
            + " FROM range(0, 30000, 1, 2) r LEFT JOIN docs d ON r.id = d.id * 1000");
    sql("ALTER TABLE t CREATE INDEX i USING ivf_flat (v)");
    assertThat(centroids()).hasSize(5);
    assertThat(layouts().stream().mapToInt(IvfLayout::rows).sum()).isEqualTo(29);
    assertRefused(
        "ALTER TABLE t CREATE INDEX i USING ivf_flat (v) WITH (num_partitions = 30)", "v has 29");
  }

  @Test
  void aCosineIndexIsTrainedOnDirections() {
    create(
        "",
        "SELECT r.id, transform(v, x -> IF(r.id < 100, x * 50F, 0F)) v FROM range(900) r JOIN docs"
            + " USING (id)");
    sql("ALTER TABLE t CREATE INDEX i USING ivf_flat (v) WITH (metric = 'cosine')");

    assertThat(layouts().get(0).centroids()).hasSize(10).allMatch(each -> Metric.norm(each) < 1.01);
  }

  @Test
  void aSegmentThatIsMissingFromAnObjectStoreIsNotCommitted() throws IOException {
    create(1000);
    try (FaultyStore store = new FaultyStore(folder)) {
      spark
          .read()
          .format("lance")
          .options(store.options())
          .load(FaultyStore.ROOT + "/t.lance")
          .createOrReplaceTempView("remote_t");
      store.decide(
          request -> {
            if (request.matches("HEAD .*/auxiliary.idx")) {
              folder.resolve(request.substring(5)).toFile().delete();
            }
            return FaultyStore.Fate.PASS;
          });
      assertRefused(
          "ALTER TABLE remote_t CREATE INDEX i USING ivf_flat (v)", "auxiliary.idx is missing");
      assertThat(segments()).isEmpty();

      store.decide(request -> FaultyStore.Fate.PASS);
      sql("ALTER TABLE remote_t CREATE INDEX i USING ivf_flat (v)");
      Files.delete(Path.of(pathOf("t"), "_indices", segments().get(1).toString(), "index.idx"));
      assertRefused("VACUUM remote_t RETAIN 0 HOURS", "index.idx", "is missing");
    }
  }

  @Test
  void aNestedColumnIsIndexed() {
    create("", "SELECT * FROM docs");
    new OtherWriter(pathOf("t")).addColumn("s", "named_struct('n', id, 'v', v)");
    sql("ALTER TABLE t CREATE INDEX i USING ivf_pq (s.v) WITH (num_bits = 4)");
    assertThat(layouts().stream().mapToInt(IvfLayout::rows).sum()).isEqualTo(3000);
  }

  @Test
  void aCloneKeepsItsInheritedSegments() {
    create(2000);
    sql("ALTER TABLE t CREATE INDEX i USING ivf_flat (v) WITH (num_partitions = 8)");
    otherWriter("t").cloneTo(pathOf("copy"));
    sql("INSERT INTO copy SELECT * FROM docs WHERE id >= 2000");
    sql("ALTER TABLE copy OPTIMIZE INDEX i");

    assertThat(inspect("copy", Snapshot::indexSegments))
        .extracting(IndexSegment::uuid)
        .containsAll(segments());
    assertThat(new LanceSearch(otherWriter("copy"), "l2", 8).recall(QUERIES)).isEqualTo(1);
  }

  @Test
  void ofTwoRacingExtensionsOneIsRedone() {
    create(1000);
    sql("ALTER TABLE t CREATE INDEX i USING ivf_flat (v)");
    sql("INSERT INTO t SELECT * FROM docs WHERE id >= 2000");
    TaskRunner overtaken =
        new TaskRunner() {
          @Override
          public int parallelism() {
            return 1;
          }

          @Override
          public <T extends Serializable> Task<T> share(Class<T> type, T value) {
            return () -> value;
          }

          @Override
          public <T extends Serializable> List<T> run(
              String description, Class<T> result, List<Task<T>> tasks) {
            optimizeIndex();
            return tasks.stream().map(Task::run).toList();
          }
        };
    try (Snapshot table = Snapshot.latest(new TableLocation(pathOf("t"), Map.of()))) {
      new IndexRefresh(new IndexBuild(overtaken, 400)).run(table, "i");
    }

    assertThat(layouts().stream().mapToInt(IvfLayout::rows).sum()).isEqualTo(2000);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyRetrainReplacesCentroidsThatNoLongerFit(boolean stableRowIds) {
    create(", enable_stable_row_ids = " + stableRowIds, "SELECT * FROM docs");
    sql(
        "ALTER TABLE t CREATE INDEX i USING ivf_hnsw_pq (v) WITH (metric = 'cosine', num_partitions"
            + " = 12, num_bits = 4, num_sub_vectors = 8, m = 6, ef_construction = 30)");
    Object[] centroids = centroids();
    Optional<IndexRequest> request = inspect("t", t -> StoredRequests.of(t, t.indexSegments()));
    assertThat(request.orElseThrow().parameters())
        .isEqualTo(
            new IndexParameters.Vector(IndexMethod.IVF_HNSW_PQ, Metric.COSINE, 12, 8, 4, 6, 30));
    sql("UPDATE t SET v = transform(v, x -> x + 20)");

    assertThat(optimizeIndex())
        .singleElement()
        .asString()
        .contains("of its 12 lists", "OPTIMIZE INDEX i WITH (retrain = true)");
    sql("ALTER TABLE t OPTIMIZE INDEX i WITH (retrain = false)");
    assertThat(centroids()).isEqualTo(centroids);

    sql("ALTER TABLE t OPTIMIZE INDEX i WITH (retrain = true)");
    assertThat(optimizeIndex()).isEmpty();
    assertThat(Arrays.deepEquals(centroids(), centroids)).isFalse();
    assertThat(request).isEqualTo(inspect("t", t -> StoredRequests.of(t, t.indexSegments())));
  }

  @ParameterizedTest
  @CsvSource({"'', 1, 55", "WITH (num_partitions = 10), 0, 10"})
  void theDefaultNumberOfListsFollowsTheTablesGrowth(String options, int warnings, int lists) {
    create(100);
    sql("ALTER TABLE t CREATE INDEX i USING ivf_flat (v) " + options);
    sql("INSERT INTO t SELECT * FROM docs WHERE id >= 100");

    assertThat(optimizeIndex())
        .hasSize(warnings)
        .allMatch(line -> line.contains("made for 100 rows"));
    sql("ALTER TABLE t OPTIMIZE INDEX i WITH (retrain = true)");
    assertThat(centroids().length).isEqualTo(lists);
  }

  @Test
  void manyEqualVectorsAreNoReasonToRetrain() {
    create("", "SELECT * FROM docs UNION ALL SELECT d.* FROM docs d, range(30000) WHERE d.id = 7");
    sql("ALTER TABLE t CREATE INDEX i USING ivf_flat (v)");

    assertThat(Training.of(inspect("t", Snapshot::indexSegments)).orElseThrow().imbalance())
        .isGreaterThan(100);
    assertThat(optimizeIndex()).isEmpty();
  }

  @EverySpark
  @Test
  void aWrongUseOfRetrainIsRefused() {
    create(100);
    sql("ALTER TABLE t CREATE INDEX i USING btree (id)");

    assertRefused(
        "ALTER TABLE t OPTIMIZE INDEX i WITH (retrian = true)",
        "no option 'retrian'. It takes retrain");
    assertRefused("ALTER TABLE t OPTIMIZE INDEX i WITH (retrain = 'maybe')", "retrain must be");
    assertRefused("ALTER TABLE t OPTIMIZE INDEX i WITH (retrain = true)", "no centroids");
  }
}
