package org.lance.spark.knn.extensions;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.ExplainMode;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.testing.LogLines;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.Vectors;

class QueryShapesTest extends NearestSuite {
  private static final String NEAREST = " EXACT NEAREST 3 BY DISTANCE vector_l2_distance(q.v, d.v)";
  private static final String JOIN = "SELECT q.id AS qid, d.id AS did FROM q JOIN docs d" + NEAREST;

  @BeforeEach
  void makeTables() throws Exception {
    Vectors.clustered(200, 4, 1)
        .frame(spark)
        .selectExpr("*", "concat('doc ', id) AS title", "named_struct('even', id % 2 = 0) AS s")
        .writeTo("docs")
        .tableProperty("v.arrow.fixed-size-list.size", "4")
        .create();
    Vectors.clustered(6, 4, 2).frame(spark).writeTo("q").create();
  }

  private static String joinTo(String right) {
    return "SELECT q.id, d.* FROM q LEFT JOIN " + right + " d" + NEAREST;
  }

  @Test
  void runsAsOneOperatorWithNoExchange() {
    assertThat(otherWriter("docs").fragmentCount()).isEqualTo(2);
    Dataset<Row> joined = assertMatchesStockSpark(JOIN);
    assertThat(Results.exchanges(joined)).isZero();
    assertThat(Results.plan(joined))
        .contains("LanceNearestJoin", "k: 3", "strategy: exact", "fetch: [id]");
    assertThat(joined.queryExecution().explainString(ExplainMode.fromString("formatted")))
        .contains("strategy: exact");
    assertThat(Results.counter(joined, Counter.QUERIES)).isEqualTo(6);
    assertThat(Results.counter(joined, Counter.DISTANCES)).isEqualTo(1200);
    assertThat(Results.counter(joined, Counter.ROWS_FETCHED)).isBetween(3L, 18L);
    assertThat(joined.queryExecution().optimizedPlan().stats().sizeInBytes().longValue())
        .isLessThan(5000);
    assertThat(joined.queryExecution().optimizedPlan().toJSON()).contains("NearestJoin");
  }

  @Test
  void viewsCtesSubqueriesAndChainedJoinsGiveSparksRows() {
    sql(
        "CREATE TEMP VIEW renamed AS SELECT id AS n, v, upper(title) AS loud FROM docs WHERE id >"
            + " 50");
    sql("CREATE TEMP VIEW matches AS " + JOIN);
    for (String query :
        List.of(
            "SELECT * FROM q JOIN docs d" + NEAREST,
            "SELECT count(*) FROM q JOIN docs d" + NEAREST,
            JOIN.replace("q.v, d.v", "d.v, q.v"),
            JOIN.replace("EXACT", "APPROX"),
            JOIN.replace("q.v, d.v", "array(1F, 0F, 0F, 2F), d.v"),
            JOIN.replace("q.v, d.v", "transform(q.v, x -> x * 2F), d.v"),
            JOIN.replace("NEAREST 3", "NEAREST 100000"),
            JOIN.replace("FROM q", "FROM docs q"),
            joinTo("renamed"),
            joinTo("(SELECT id, v, 1 AS one, s.even FROM docs WHERE id > 999 OR s.even)"),
            joinTo("(SELECT v, 1 AS one FROM docs WHERE id > 999)"),
            "WITH c AS (SELECT * FROM docs WHERE id < 99) SELECT q.id, d.id FROM c q JOIN c d"
                + NEAREST,
            "SELECT * FROM matches a JOIN matches b USING (qid)",
            "SELECT title FROM matches JOIN docs ON did = id",
            "SELECT id FROM docs WHERE id IN (SELECT did FROM matches)",
            "SELECT (SELECT max(did) FROM matches WHERE qid = id) FROM q UNION ALL SELECT did FROM"
                + " matches",
            "SELECT q.id, d.id, e.id FROM q JOIN docs d"
                + NEAREST
                + " JOIN docs e EXACT NEAREST 2 "
                + by("dot", "d.v, e.v"),
            "SELECT q.id, vector_l2_distance(q.v, d.v) FROM (SELECT id, first(v) AS v FROM q GROUP"
                + " BY id) q JOIN docs d"
                + NEAREST)) {
      assertMatchesStockSpark(query);
    }
  }

  @Test
  void aFilterBelowTheJoinIsAPrefilterAndOneAboveItAPostfilter() {
    assertThat(
            Results.plan(assertMatchesStockSpark(joinTo("(SELECT * FROM docs WHERE id >= 190)"))))
        .contains("prefilter: `id` >= 190");
    Dataset<Row> above = assertMatchesStockSpark(JOIN + " WHERE d.id < 100 AND q.id < 2");
    assertThat(Results.plan(above)).contains("prefilter: none", "filter: `id` < 2");
    assertThat(Results.counter(above, Counter.QUERIES)).isEqualTo(2);
  }

  @Test
  void aFilterThatLanceCannotApplyIsAPrefilterToo() {
    assertThat(
            Results.plan(
                assertMatchesStockSpark(
                    joinTo("(SELECT * FROM docs WHERE id > 9 AND hash(id) > 0)"))))
        .contains("prefilter: `id` > 9", "evaluated by Spark: (hash(");
  }

  @Test
  void aCastOfStoredDoublesIsSearched() {
    sql("CREATE TABLE doubles AS SELECT id, CAST(v AS ARRAY<DOUBLE>) AS v FROM docs");
    assertMatchesStockSpark(joinTo("(SELECT id, CAST(v AS ARRAY<FLOAT>) AS v FROM doubles)"));
  }

  @Test
  void zonesPruneThePrefilter() {
    sql("ALTER TABLE docs CREATE INDEX z USING zonemap (id) WITH (rows_per_zone = 10)");
    assertThat(
            Results.plan(assertMatchesStockSpark(joinTo("(SELECT * FROM docs WHERE id >= 185)"))))
        .contains("20 of 200 rows");
  }

  @Test
  void unsupportedJoinsFallBackToSparkAndExplainWhy() {
    assertDeclined(
        joinTo("(SELECT * FROM docs WHERE id > 9 AND rand() + hash(id) % 2 * 2 < 1.5)"),
        "is random");
    assertDeclined(
        joinTo("(SELECT * FROM docs ORDER BY id LIMIT 20)"), "not just columns and filters");
    assertDeclined(joinTo("(SELECT * FROM docs WHERE false)"), "not just columns and filters");
    assertDeclined(joinTo("(SELECT id, reverse(v) AS v FROM docs)"), "right vector is computed");
    assertDeclined(JOIN.replace("BY DISTANCE", "BY SIMILARITY"), "only BY DISTANCE");
    assertDeclined(
        JOIN.replace("vector_l2_distance(q.v, d.v)", "abs(q.v[0] - d.v[0])"),
        "the ranking is not vector_l2_distance");
    assertDeclined(JOIN.replace("q.v, d.v", "IF(rand() < 2, q.v, NULL), d.v"), "random");
    assertDeclined(JOIN.replace("q.v, d.v", "d.v, reverse(d.v)"), "does not compare");
    sql("CACHE TABLE docs");
    assertDeclined(JOIN, "InMemoryRelation");
  }

  @Test
  void whenDisabledTheRuleLogsItsSettingOnce() {
    set(ENABLED, false);
    assertThat(LogLines.warningsOf(() -> rows(JOIN + " UNION " + JOIN)))
        .singleElement()
        .asString()
        .contains(ENABLED);
  }

  @Test
  void theDatasetMethodUsesTheSameOperator() {
    Dataset<Row> joined =
        spark
            .table("q")
            .as("q")
            .nearestByJoin(
                spark.table("docs").as("d"),
                functions.expr("vector_l2_distance(q.v, d.v)"),
                3,
                "approx",
                "distance");
    assertThat(Results.plan(joined)).contains("LanceNearestJoin", "v has no vector index");
    assertThat(Results.rows(joined.select("q.id", "d.id"))).isEqualTo(rows(JOIN));
    assertThat(joined.as("x").crossJoin(joined.as("y")).count()).isEqualTo(18 * 18);
  }

  @Test
  void aCachedJoinSeesInserts() {
    sql("CREATE TEMP VIEW matches AS " + JOIN);
    sql("CACHE TABLE matches");
    sql("INSERT INTO docs SELECT id + 1000, v, '', NULL FROM q");
    assertThat(Results.plan(spark.table("matches"))).contains("InMemory");
    assertThat(rows("SELECT * FROM matches WHERE did = qid + 1000")).hasSize(6);
  }

  @Test
  void sparksOwnChecksStillApply() {
    set("spark.sql.crossJoin.enabled", false);
    assertRefused(JOIN, "CROSS_JOIN_NOT_ENABLED");
  }
}
