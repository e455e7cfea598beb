package org.lance.spark.knn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.LogLines;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;
import org.lance.spark.testing.Vectors;

class KNearestJoinTest extends SparkSuite {
  private static final Vectors DOCS = Vectors.clustered(3000, 16, 1);
  private static final Vectors QUERIES = Vectors.clustered(60, 16, 2);

  private Dataset<Row> queries;

  @BeforeEach
  void makeTable() throws Exception {
    DOCS.frame(spark)
        .selectExpr("id", "v", "concat('doc ', id) AS title")
        .writeTo("docs")
        .tableProperty("v.arrow.fixed-size-list.size", "16")
        .create();
    queries = QUERIES.frame(spark).toDF("qid", "q");
  }

  private KNearestJoin nearest() {
    return LanceKnn.kNearestJoin(queries, spark.table("docs")).on("q", "v");
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @ValueSource(strings = {"l2", "cosine", "dot"})
  void anExactJoinFindsTheTrueNeighboursWithNoShuffle(String metric) {
    Dataset<Row> joined = nearest().metric(metric).k(7).exact().join().select("qid", "id");
    assertThat(DOCS.recall(joined.collectAsList(), QUERIES, metric, 7, id -> true)).isEqualTo(1.0);
    assertThat(Results.exchanges(joined)).isZero();
    assertThat(Results.plan(joined)).contains("LanceNearestJoin", "fetch: [id]");
  }

  @EverySpark
  @ParameterizedTest
  @ValueSource(strings = {"batched", "probe"})
  void anIndexSavesDistancesAndRecallReportsTheTrueRecall(String strategy) {
    sql("ALTER TABLE docs CREATE INDEX i USING ivf_flat (v)");
    KNearestJoin narrow = nearest().strategy(strategy).nprobes(1).refineFactor(2).ef(64);
    Dataset<Row> joined = narrow.join().select("qid", "id");
    double recall = DOCS.recall(joined.collectAsList(), QUERIES, "l2", 10, id -> true);
    assertThat(recall).isBetween(0.3, 0.99);
    assertThat(narrow.recall(1000)).isCloseTo(recall, within(1e-9));
    assertThat(Results.counter(joined, Counter.DISTANCES)).isLessThan(60 * 3000 / 5);
    assertThat(nearest().recall(20)).isGreaterThan(0.95);
  }

  @EverySpark
  @Test
  void anotherSessionCanUseTheResult() {
    Dataset<Row> nearest = nearest().k(2).join();
    assertThat(spark.newSession().range(5).toDF("qid").join(nearest, "qid").count()).isEqualTo(10);
    nearest.createOrReplaceGlobalTempView("nearest");
    assertThat(
            Results.rows(
                spark.newSession().sql("SELECT (SELECT count(id) FROM global_temp.nearest)")))
        .containsExactly("[120]");
    spark.catalog().dropGlobalTempView("nearest");
  }

  @EverySpark
  @Test
  void returnsTheChosenColumnsAndAScore() {
    Dataset<Row> three =
        sql("SELECT 'q' AS name, array(3F, 4F) AS q UNION ALL SELECT 'none', NULL");
    sql(
        "CREATE TABLE points AS SELECT * FROM VALUES (1, array(0F, 0F)), (2, array(3F, 3F)), (3,"
            + " array(9F, 9F)) AS t(id, v)");
    Dataset<Row> points = spark.table("points").selectExpr("v", "coalesce(id, 0) * 10 AS tens");
    KNearestJoin join =
        LanceKnn.kNearestJoin(three, points).on("q", "V").k(2).select("tens").scoreAs("distance");
    assertThat(join.join().columns()).containsExactly("name", "q", "tens", "distance");
    assertThat(
            Results.rows(
                join.join()
                    .select(three.col("name"), points.col("tens"), functions.col("distance"))))
        .containsExactly("[q,10,5.0]", "[q,20,1.0]");
    assertThat(Results.rows(join.leftOuter().k(1).join().drop("q")))
        .containsExactly("[none,null,null]", "[q,20,1.0]");
    assertThat(Results.rows(join.metric("dot").join().where("name = 'q'").drop("q")))
        .containsExactly("[q,30,63.0]");
  }

  @EverySpark
  @Test
  void excludeSelfSkipsEachRowsOwnMatch() {
    sql("INSERT INTO docs SELECT id + 5000, v, title FROM docs WHERE id < 3");
    Dataset<Row> docs = spark.table("docs").cache();
    KNearestJoin join =
        LanceKnn.kNearestJoin(docs.as("a"), docs.as("b")).on("v", "v").k(1).excludeSelf("id", "id");
    assertThat(join.join().count()).isEqualTo(3003);
    assertThat(Results.rows(join.join().where("score = 0 AND a.id < b.id").select("a.id", "b.id")))
        .containsExactly("[0,5000]", "[1,5001]", "[2,5002]");
    assertThat(join.recall(10)).isEqualTo(1.0);
    assertFails(() -> join.join().where(docs.col("id").lt(docs.col("id"))), "MISSING_ATTRIBUTES");
    assertFails(() -> join.scoreAs("title").join(), "Name the score with scoreAs");
  }

  @EverySpark
  @Test
  void aFilterOnTheRightAppliesBeforeTheTopK() {
    Dataset<Row> joined =
        LanceKnn.kNearestJoin(queries, spark.table("docs").where("id >= 2950")).on("q", "v").join();
    assertThat(
            DOCS.recall(
                joined.select("qid", "id").collectAsList(), QUERIES, "l2", 10, id -> id >= 2950))
        .isEqualTo(1.0);
  }

  @EverySpark
  @Test
  void theResultIsAnOrdinaryDataFrame() {
    Dataset<Row> joined = nearest().k(2).select("id").join();
    assertThat(joined.as("x").join(joined.as("y"), "qid").where("x.score < y.score").count())
        .isEqualTo(60);
    assertThat(joined.join(spark.table("docs"), "id").count()).isEqualTo(120);
    assertThat(joined.repartition(3).groupBy("qid").count().cache().count()).isEqualTo(60);
  }

  @Test
  void theSizeGateComparesTheIndexWithExecutorMemory() {
    Vectors.clustered(20_000, 16, 3).frame(spark).selectExpr("*", "''").write().insertInto("docs");
    sql("ALTER TABLE docs CREATE INDEX i USING ivf_flat (v) WITH (num_partitions = 4)");
    spark.sessionState().conf().setConfString("spark.executor.memory", "1m");
    assertThat(LogLines.warningsOf(() -> nearest().join()))
        .anyMatch(line -> line.contains("1,842,560 bytes") && line.contains("1,048,576 bytes"));
    set("spark.lance.knn.sizeGate.mode", "error");
    assertFails(() -> nearest().join(), "working set", "spark.executor.memory");
    assertThat(nearest().strategy("probe").join().count()).isEqualTo(600);
    set("spark.lance.knn.sizeGate.mode", "off");
    assertThat(LogLines.warningsOf(() -> nearest().join()))
        .noneMatch(line -> line.contains("working set"));
  }

  @Test
  void invalidInputGivesAClearError() {
    assertFails(
        () -> LanceKnn.kNearestJoin(queries.selectExpr("q", "q AS r"), spark.table("docs")).join(),
        "with on(");
    assertFails(() -> nearest().k(0), "k must be a whole number from 1 to 100000");
    assertFails(() -> nearest().metric("l1"), "l2, cosine or dot");
    assertFails(() -> nearest().on("qid", "v").join(), "must be ARRAY<FLOAT>, but is INT");
    assertFails(() -> nearest().select("nope").join(), "no column nope");
    assertFails(() -> nearest().excludeSelf("qid", "title").join(), "one comparable type");
    assertFails(
        () -> LanceKnn.kNearestJoin(queries, queries).on("q", "q").join(), "one Lance table");
    assertFails(
        () ->
            LanceKnn.kNearestJoin(queries, spark.table("docs").where("rand() < 0.5"))
                .on("q", "v")
                .join(),
        "is random");
    assertFails(
        () ->
            LanceKnn.kNearestJoin(sql("SELECT array(1F) AS q"), spark.table("docs"))
                .on("q", "v")
                .join()
                .count(),
        "has 1 elements",
        "has 16");
  }
}
