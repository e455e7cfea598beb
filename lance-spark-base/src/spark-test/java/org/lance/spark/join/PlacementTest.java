package org.lance.spark.join;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.LogLines;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;
import org.lance.spark.testing.Vectors;

/** How {@code auto} chooses a distribution, and what a local join reports and reads. */
class PlacementTest extends SparkSuite {
  private static final int ROWS = 4000;

  @BeforeEach
  void makeTables() throws Exception {
    Vectors.clustered(ROWS, 16, 1)
        .frame(spark)
        .writeTo("docs")
        .tableProperty("v.arrow.fixed-size-list.size", "16")
        .create();
    sql("ALTER TABLE docs CREATE INDEX i USING ivf_flat (v)");
  }

  private Dataset<Row> queries(int rows, int partitions) {
    return sql(
        "SELECT id AS qid, transform(sequence(1, 16), d -> float(hash(id, d) / 1e9)) AS q FROM"
            + " range(0, %d, 1, %d)",
        rows, partitions);
  }

  private Dataset<Row> join(Dataset<Row> left) {
    return LanceKnn.kNearestJoin(left, spark.table("docs")).on("q", "v").k(1).select("id").join();
  }

  private static void assertLocal(Dataset<Row> join, String reason) {
    assertThat(Results.plan(join))
        .contains("distribution: local (" + reason + ")")
        .doesNotContain("Exchange");
  }

  @EverySpark
  @Test
  void onlyALargeLeftSideBesideAnIndexPastTheCacheIsSplit() {
    assertLocal(join(queries(20_000, 2)), "the index fits the cache");
    set("spark.lance.knn.cacheSize", "64k");
    assertLocal(join(queries(1000, 1)), "the left side is small");
    assertThat(Results.plan(join(queries(20_000, 2))))
        .contains(
            "distribution: split (the index takes 315.0 KiB, the cache has 64.0 KiB, and the left"
                + " side is large)");
    Dataset<Row> matches =
        LanceKnn.kNearestJoin(queries(1000, 2), spark.table("docs")).on("q", "v").k(20).join();
    assertThat(Results.plan(join(matches.select("qid", "q")))).contains("distribution: split");
    set("spark.lance.knn.strategy", "probe");
    assertLocal(join(queries(20_000, 2)), "Lance's own search cannot be split");
    set("spark.lance.knn.distribution", "local");
    assertLocal(join(queries(20_000, 1)), "as asked");
    set("spark.lance.knn.distribution", "spread");
    assertFails(
        () -> join(queries(1, 1)),
        "spark.lance.knn.distribution must be one of auto, local, split");
  }

  @Test
  void aLeftTableIsSizedByItsRowsAndItsFilter() throws Exception {
    set("spark.lance.knn.cacheSize", "64k");
    queries(20_000, 2).writeTo("q").create();
    queries(20_000, 2).write().parquet(pathOf("many"));
    queries(1000, 2).write().parquet(pathOf("few"));

    assertLocal(join(spark.table("q").where("qid < 100")), "the left side is small");
    assertLocal(join(spark.read().parquet(pathOf("few"))), "the left side is small");
    assertThat(Results.plan(join(spark.table("q").where("qid >= 100"))))
        .contains("distribution: split");
    assertThat(Results.plan(join(spark.read().parquet(pathOf("many")))))
        .contains("distribution: split");
  }

  @EverySpark
  @Test
  void aLargeLeftSideOfOnePartitionGetsEveryCore() {
    Dataset<Row> spread = join(queries(10_000, 1));

    assertThat(Results.plan(spread)).contains("the large left side is spread over the cores");
    assertThat(
            spread
                .selectExpr("spark_partition_id() AS task")
                .selectExpr("count(DISTINCT task)", "count(*)")
                .first())
        .isEqualTo(RowFactory.create(2L, 10_000L));
    assertLocal(join(queries(1000, 1)), "the index fits the cache");
    assertThat(Results.plan(join(queries(100_000, 1).localCheckpoint(false))))
        .contains("spread over the cores");
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @CsvSource({"5,0", "9000,4000"})
  void theTableIsNotShuffledForALeftSideThatTurnsOutSmall(int leftRows, long shuffledRows) {
    sql("ALTER TABLE docs CREATE INDEX i USING ivf_sq (v)");
    set("spark.lance.knn.cacheSize", "64k");
    Dataset<Row> known = queries(leftRows, 2);
    Dataset<Row> joined = join(spark.createDataFrame(known.javaRDD(), known.schema()));

    assertThat(joined.collectAsList()).hasSize(leftRows);

    assertThat(Results.plan(joined)).contains("the left side may be large");
    assertThat(
            Results.operators(joined).stream()
                .filter(each -> each.nodeName().equals("LanceRouteRows"))
                .mapToLong(each -> each.metrics().apply("numOutputRows").value())
                .sum())
        .isEqualTo(shuffledRows);
  }

  @Test
  void centroidsThatNoLongerFitAreNamedInTheLogAndThePlan() {
    assertThat(Results.plan(join(queries(1, 1)))).doesNotContain("retrain");
    sql("UPDATE docs SET v = transform(v, x -> x + 100)");
    sql("ALTER TABLE docs OPTIMIZE INDEX i");

    assertThat(LogLines.warningsOf(() -> join(queries(1, 1))))
        .anyMatch(line -> line.contains("OPTIMIZE INDEX i WITH (retrain = true)"));
    assertThat(Results.plan(join(queries(1, 1))))
        .contains("OPTIMIZE INDEX i WITH (retrain = true)");
  }

  @EverySpark
  @Test
  void aJoinAboveALocalOneUsesTheLeftTablesPartitions() throws Exception {
    set("spark.sql.sources.v2.bucketing.enabled", true);
    set("spark.sql.sources.v2.bucketing.pushPartValues.enabled", true);
    set("spark.sql.autoBroadcastJoinThreshold", -1);
    queries(300, 1)
        .selectExpr("*", "qid % 5 AS shop")
        .writeTo("q")
        .partitionedBy(functions.col("shop"))
        .create();
    sql(
        "CREATE TABLE shops PARTITIONED BY (shop) AS SELECT id %% 6 + 2 AS shop, id AS clerk FROM"
            + " range(%d)",
        12);
    Supplier<Dataset<Row>> joined =
        () ->
            join(spark.table("q")).join(spark.table("shops"), "shop").select("qid", "id", "clerk");

    Dataset<Row> partitioned = joined.get();
    List<String> rows = Results.rows(partitioned);

    assertThat(Results.exchanges(partitioned)).isZero();
    set("spark.lance.partition.reporting.enabled", false);
    assertThat(rows).hasSize(360).isEqualTo(Results.rows(joined.get()));
  }

  @Test
  void theSizeGateSpeaksOnlyOfALocalPlan() {
    Vectors.clustered(20_000, 16, 3).frame(spark).write().insertInto("docs");
    sql("ALTER TABLE docs CREATE INDEX i USING ivf_flat (v) WITH (num_partitions = 4)");
    spark.sessionState().conf().setConfString("spark.executor.memory", "1m");
    set("spark.lance.knn.sizeGate.mode", "error");

    assertThat(Results.plan(join(queries(20_000, 2)))).contains("distribution: split");
    set("spark.lance.knn.distribution", "local");
    assertFails(
        () -> join(queries(20_000, 2)), "working set", "spark.lance.knn.distribution=split");
  }

  @EverySpark
  @Test
  void aLocalJoinKeepsItsLeftSidesPartitioningAndOrder() {
    Dataset<Row> left =
        queries(500, 2).repartition(2, functions.col("qid")).sortWithinPartitions("qid");
    Dataset<Row> grouped =
        join(left).groupBy("qid").agg(functions.max(functions.col("id").cast("string")));

    assertThat(grouped.collectAsList()).hasSize(500);
    assertThat(Results.exchanges(grouped)).isOne();
    assertThat(Results.operators(grouped))
        .filteredOn(each -> each.nodeName().equals("Sort"))
        .hasSize(1);

    Dataset<Row> byMatch = join(left).groupBy("id").count();
    assertThat(byMatch.collectAsList()).hasSize((int) join(left).select("id").distinct().count());
    assertThat(Results.exchanges(byMatch)).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource({"ivf_flat,false,false", "ivf_flat,true,true", "ivf_pq,false,true"})
  void aCosineIndexPastTheCacheCostsOneScanAtMost(
      String method, boolean nullElement, boolean scans) {
    if (nullElement) {
      sql(
          "INSERT INTO docs VALUES (-1, array_append(array_repeat(1F, 15), NULL)), (-2,"
              + " array_repeat(1F, 16))");
    }
    sql("INSERT INTO docs VALUES (-3, NULL), (-4, array_repeat(1F, 16))");
    sql("ALTER TABLE docs CREATE INDEX i USING %s (v) WITH (metric = 'cosine')", method);
    set("spark.lance.knn.cacheSize", "0");
    Dataset<Row> joined =
        LanceKnn.kNearestJoin(queries(3, 1), spark.table("docs"))
            .on("q", "v")
            .metric("cosine")
            .strategy("batched")
            .nprobes(2)
            .join();

    assertThat(joined.collectAsList()).hasSize(30);

    assertThat(Results.counter(joined, Counter.BYTES_READ) / (16 * Float.BYTES))
        .isBetween(scans ? ROWS : 1L, scans ? ROWS + 4L : ROWS / 4);
  }
}
