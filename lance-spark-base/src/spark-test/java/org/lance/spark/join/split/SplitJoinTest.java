package org.lance.spark.join.split;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.join.LanceNearestJoinExec;
import org.lance.spark.knn.KNearestJoin;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;
import org.lance.spark.testing.Vectors;

/** The split distribution gives the rows of the local one, and reads each list once. */
class SplitJoinTest extends SparkSuite {
  private static final String DISTRIBUTION = "spark.lance.knn.distribution";
  private static final int LENGTH = 16;
  private static final int ROWS = 6000;
  private static final Vectors DOCS = Vectors.clustered(ROWS, LENGTH, 1);

  private Dataset<Row> queries;

  @BeforeEach
  void defineViews() {
    set("spark.lance.knn.strategy", "batched");
    DOCS.frame(spark).createOrReplaceTempView("all_docs");
    queries = Vectors.clustered(300, LENGTH, 2).frame(spark).toDF("qid", "q");
  }

  private void docs(int rows, String properties) {
    sql(
        "CREATE TABLE docs TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '%d'%s) AS SELECT * FROM"
            + " all_docs WHERE id < %d",
        LENGTH, properties, rows);
  }

  private void index(String method, String metric, int lists) {
    sql(
        "ALTER TABLE docs CREATE INDEX i USING %s (v) WITH (metric = '%s', num_partitions = %d)",
        method, metric, lists);
  }

  private KNearestJoin nearest(Dataset<Row> left, String rightFilter) {
    return LanceKnn.kNearestJoin(left, spark.table("docs").where(rightFilter))
        .on("q", "v")
        .select("id");
  }

  /** Returns the split join, which has run. */
  private Dataset<Row> assertSameAsLocal(Supplier<Dataset<Row>> join) {
    set(DISTRIBUTION, "local");
    List<String> expected = Results.rows(join.get());
    set(DISTRIBUTION, "split");
    Dataset<Row> split = join.get();
    assertThat(Results.rows(split)).isNotEmpty().isEqualTo(expected);
    assertThat(Results.plan(split)).contains("distribution: split (as asked)", "Exchange");
    return split;
  }

  /** The queries that the groups left unanswered, so that the last operator searched for them. */
  private static long searchedLocally(Dataset<Row> split) {
    SparkPlan last =
        Results.operators(split).stream()
            .filter(LanceNearestJoinExec.class::isInstance)
            .findFirst()
            .orElseThrow();
    return Stream.of(Counter.BATCHED_QUERIES, Counter.PROBED_QUERIES, Counter.EXACT_QUERIES)
        .mapToLong(counter -> last.metrics().apply(counter.key()).value())
        .sum();
  }

  private static long metricOf(Dataset<Row> join, String operator, String metric) {
    return Results.operators(join).stream()
        .filter(each -> each.nodeName().equals(operator))
        .mapToLong(each -> each.metrics().apply(metric).value())
        .sum();
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @CsvSource({
    "ivf_pq,cosine,true",
    "ivf_flat,l2,false",
    "ivf_flat,cosine,false",
    "ivf_flat,dot,false",
    "ivf_sq,dot,true",
    "ivf_rq,l2,true",
    "ivf_hnsw_sq,l2,true",
    "ivf_hnsw_pq,cosine,true"
  })
  void everyIndexGivesTheLocalRowsFromOneReadOfItsVectors(
      String method, String metric, boolean shufflesRows) {
    docs(ROWS, "");
    index(method, metric, 40);

    Dataset<Row> split =
        assertSameAsLocal(
            () -> nearest(queries, "true").metric(metric).nprobes(3).join().drop("q"));

    assertThat(searchedLocally(split)).isZero();
    assertThat(Results.counter(split, Counter.BYTES_READ))
        .isBetween(1L, (long) ROWS * LENGTH * Float.BYTES);
    assertThat(Results.counter(split, Counter.LISTS_VISITED)).isBetween(1L, 40L);
    assertThat(Results.plan(split).contains("LanceRouteRows")).isEqualTo(shufflesRows);
    assertThat(metricOf(split, "LanceRouteQueries", "numOutputRows"))
        .as("copies, as nearby lists share a group")
        .isBetween(300L, 660L);
  }

  @ParameterizedTest
  @CsvSource({
    "ivf_flat,false,true",
    "ivf_flat,true,false",
    "ivf_pq,false,false",
    "ivf_pq,true,true"
  })
  void segmentsDeletionsUnindexedRowsAndFiltersGiveTheLocalRows(
      String method, boolean stableRowIds, boolean adaptive) {
    set("spark.sql.adaptive.enabled", adaptive);
    docs(4000, ", 'enable_stable_row_ids' = '" + stableRowIds + "'");
    index(method, "l2", 30);
    sql("INSERT INTO docs SELECT * FROM all_docs WHERE id BETWEEN 4000 AND 4999");
    otherWriter("docs").addIndexSegment();
    sql("INSERT INTO docs SELECT * FROM all_docs WHERE id >= 5000");
    sql("DELETE FROM docs WHERE id % 3 = 0");
    sql("UPDATE docs SET v = reverse(v) WHERE id % 100 = 1");

    for (String filter :
        List.of("true", "id > 1700 AND id < 5500", "id < 40", "id IN (1, 2, 5002)")) {
      assertThat(
              searchedLocally(
                  assertSameAsLocal(() -> nearest(queries, filter).nprobes(1).join().drop("q"))))
          .as(filter)
          .isZero();
    }
    Dataset<Row> unset =
        assertSameAsLocal(() -> nearest(queries, "id > 10").join().select("qid", "id"));
    assertThat(Results.counter(unset, Counter.BATCHED_QUERIES)).isEqualTo(300);
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @ValueSource(strings = {"l2", "cosine", "dot"})
  void anExactJoinReadsEachFragmentOnce(String metric) {
    sql("CREATE TABLE docs AS SELECT * FROM all_docs WHERE id < 3000");
    sql("INSERT INTO docs SELECT * FROM all_docs WHERE id >= 3000");
    set("spark.lance.knn.strategy", "exact");

    Dataset<Row> split =
        assertSameAsLocal(() -> nearest(queries, "id != 7").metric(metric).join().drop("q"));

    assertThat(searchedLocally(split)).isZero();
    assertThat(Results.counter(split, Counter.BYTES_READ))
        .isEqualTo((ROWS - 1L) * LENGTH * Float.BYTES);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ivf_flat", "ivf_sq", "none"})
  void oddAndRepeatedLeftRowsGiveTheLocalRows(String method) {
    docs(2000, "");
    sql(
        "INSERT INTO docs SELECT 9000 + id, transform(v, (x, d) -> IF(d = 0, NULL, x)) FROM"
            + " all_docs WHERE id < 500 UNION ALL SELECT 9998, NULL UNION ALL SELECT 9999,"
            + " array_repeat(0F, 16)");
    if (!method.equals("none")) {
      index(method, "cosine", 20);
    }
    Dataset<Row> odd =
        sql(
            "SELECT -1, NULL UNION ALL SELECT -2, array_repeat(0F, 16) UNION ALL SELECT -3,"
                + " array_repeat(float('NaN'), 16) UNION ALL SELECT -4, transform(v, (x, d) -> IF(d"
                + " = 3, NULL, x)) FROM all_docs WHERE id = 0");
    Dataset<Row> left = queries.union(queries).union(queries.limit(9)).union(odd).union(odd);

    Dataset<Row> split =
        assertSameAsLocal(
            () ->
                nearest(left, "true")
                    .metric("cosine")
                    .nprobes(2)
                    .k(4)
                    .leftOuter()
                    .join()
                    .drop("q"));

    assertThat(searchedLocally(split)).as("at most the odd rows").isLessThanOrEqualTo(8);
    assertThat(split.count()).isEqualTo(609 * 4 + 2 * (3 + 4));
    assertThat(split.where("id >= 9000 AND qid >= 0").count()).isZero();
    assertThat(
            metricOf(
                split,
                "LanceRouteQueries",
                method.equals("none") ? "exact_queries" : "batched_queries"))
        .as("distinct queries")
        .isLessThan(304);
    assertThat(nearest(queries.where("qid < 0"), "true").metric("cosine").join().count()).isZero();
    assertThat(nearest(queries, "id = -1").metric("cosine").leftOuter().join().count())
        .isEqualTo(300);
    for (String wrong : List.of("array(1F)", "array(1F, NULL)")) {
      assertFails(
          () -> nearest(sql("SELECT %s AS q", wrong), "true").metric("cosine").join().count(),
          "has 16");
    }
  }

  @EverySpark
  @Test
  void aSelfJoinExcludesEachRowsOwnKeyAndSurvivesALimit() {
    docs(2000, "");
    index("ivf_flat", "l2", 20);
    Supplier<Dataset<Row>> pairs =
        () -> {
          Dataset<Row> docs = spark.table("docs").selectExpr("id", "v", "id % 3 AS owner");
          return LanceKnn.kNearestJoin(docs.as("a"), docs.as("b"))
              .on("v", "v")
              .k(3)
              .excludeSelf("owner", "owner")
              .join()
              .select("a.id", "b.id", "score");
        };

    assertSameAsLocal(pairs);

    assertThat(pairs.get().limit(2500).collectAsList()).hasSize(2500);
    assertThat(pairs.get().union(pairs.get()).count()).isEqualTo(12_000);
    pairs.get().toDF("a", "b", "score").createOrReplaceTempView("pairs");
    assertThat(rows("SELECT count(*) FROM docs WHERE id IN (SELECT a FROM pairs WHERE b >= 0)"))
        .containsExactly("[2000]");
  }

  @EverySpark
  @Test
  void theLeftSideIsComputedOnceAndItsOtherColumnsAreShuffledOnce() {
    docs(ROWS, "");
    index("ivf_flat", "l2", 40);
    set(DISTRIBUTION, "split");
    LongAccumulator calls = spark.sparkContext().longAccumulator();
    UDF1<Integer, byte[]> payload =
        id -> {
          calls.add(1);
          byte[] bytes = new byte[10_000];
          new Random(id).nextBytes(bytes);
          return bytes;
        };
    Dataset<Row> left =
        queries
            .localCheckpoint()
            .withColumn(
                "image", functions.udf(payload, DataTypes.BinaryType).apply(functions.col("qid")));
    Dataset<Row> joined = nearest(left, "true").nprobes(40).k(2).join();

    assertThat(joined.collectAsList()).hasSize(600);

    assertThat(calls.value()).isEqualTo(300);
    long shuffled =
        Results.operators(joined).stream()
            .filter(Exchange.class::isInstance)
            .distinct()
            .mapToLong(each -> each.metrics().apply("shuffleBytesWritten").value())
            .sum();
    assertThat(shuffled).isBetween(3_000_000L, 3_600_000L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ivf_flat", "ivf_sq"})
  void aHotListIsSharedAmongTasks(String method) {
    docs(500, "");
    index(method, "l2", 1);
    set("spark.sql.adaptive.coalescePartitions.enabled", false);
    Dataset<Row> many =
        sql(
            "SELECT id AS qid, transform(sequence(1, 16), d -> float(hash(id, d) / 1e9)) AS q FROM"
                + " range(0, 30000, 1, 2)");

    Dataset<Row> split =
        assertSameAsLocal(() -> nearest(many, "true").k(1).join().selectExpr("sum(hash(qid, id))"));

    assertThat(Results.counter(split, Counter.LISTS_VISITED))
        .as("tasks that read the list")
        .isEqualTo(2);
  }

  @Test
  void aQueryThatIsRoutedTwiceGetsEachRowOnce() {
    docs(20, "");
    set("spark.sql.shuffle.partitions", 1);
    // More distinct queries than a task remembers come before the repeats.
    Dataset<Row> left =
        sql(
            "SELECT id AS qid, array_repeat(float(id % 70000 / 7e4), 16) AS q FROM range(0, 71000,"
                + " 1, 1)");

    Dataset<Row> split =
        assertSameAsLocal(
            () -> nearest(left, "true").exact().k(2).join().selectExpr("sum(hash(qid, id))"));

    assertThat(searchedLocally(split)).isZero();
    assertThat(metricOf(split, "LanceRouteQueries", "exact_queries")).isEqualTo(71_000);
  }

  @ParameterizedTest
  @CsvSource({"ivf_flat,2", "ivf_sq,2", "ivf_flat,40"})
  void aTaskWithLittleMemorySearchesInParts(String method, int lists) {
    docs(ROWS, "");
    index(method, "l2", lists);
    SparkConf conf = spark.sparkContext().conf();
    String master = conf.get("spark.master");
    // So many tasks at once would each have about 100 kB.
    conf.setMaster("local[" + Runtime.getRuntime().maxMemory() / 300_000 + "]");
    try {
      Dataset<Row> split =
          assertSameAsLocal(() -> nearest(queries, "id != 7").nprobes(2).join().drop("q"));

      assertThat(searchedLocally(split)).isZero();
      assertThat(Results.counter(split, Counter.LISTS_VISITED)).isGreaterThan(4);
    } finally {
      conf.setMaster(master);
    }
  }

  @EverySpark
  @Test
  void aLostShuffleChangesNothingThoughTheLeftRowsChangeTheirOrder() {
    docs(ROWS, "");
    index("ivf_flat", "l2", 40);
    List<String> expected = Results.rows(nearest(queries, "true").join().drop("q"));
    set(DISTRIBUTION, "split");
    set("spark.sql.adaptive.enabled", false);
    LongAccumulator runs = spark.sparkContext().longAccumulator();
    JavaRDD<Row> unordered =
        queries
            .javaRDD()
            .mapPartitions(
                rows -> {
                  List<Row> all = new ArrayList<>();
                  rows.forEachRemaining(all::add);
                  Collections.shuffle(all, new Random(TaskContext.get().taskAttemptId()));
                  runs.add(1);
                  return all.iterator();
                });
    Dataset<Row> joined =
        nearest(spark.createDataFrame(unordered, queries.schema()), "true").join().drop("q");
    assertThat(Results.rows(joined)).isEqualTo(expected);
    long firstRuns = runs.value();

    // Loses the output of one map task of each shuffle, as the loss of an executor would.
    MapOutputTrackerMaster outputs = (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
    for (SparkPlan operator : Results.operators(joined)) {
      if (operator instanceof ShuffleExchangeExec exchange) {
        outputs.unregisterMapOutput(
            exchange.shuffleDependency().shuffleId(),
            0,
            SparkEnv.get().blockManager().shuffleServerId());
      }
    }

    assertThat(Results.rows(joined)).isEqualTo(expected);
    assertThat(runs.value()).isEqualTo(firstRuns + 1);
  }
}
