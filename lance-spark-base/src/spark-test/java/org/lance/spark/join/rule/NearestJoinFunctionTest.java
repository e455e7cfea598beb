package org.lance.spark.join.rule;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;

class NearestJoinFunctionTest extends JoinFunctionSuite {
  private static final String JOIN = " FROM nearest_join(TABLE(queries), TABLE(docs), k => 3";

  @BeforeEach
  void create() {
    createTables("");
  }

  @EverySpark
  @Test
  void itGivesSparksRowsWithAndWithoutAnIndex() {
    assertThat(Results.plan(assertPairs("docs", "k => 3", "true", 3)))
        .contains("LanceNearestJoin", "exact (v has no vector index)");
    createIndex("ivf_flat");
    assertThat(Results.plan(assertPairs("docs", "metric => 'l2'", "true", 10)))
        .contains("index: i");
    assertThat(Results.plan(assertPairs("docs", "k => 1, exact => true", "true", 1)))
        .contains("exact (as asked)");
    assertThat(
            Results.strategiesUsed(assertPairs("docs", "K => 2, strategy => 'batched'", "true", 2)))
        .containsExactly("batched");
  }

  @EverySpark
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyTheFieldsInUseAreFetched(boolean outer) {
    String join = JOIN + ", left_outer => " + outer + ")";

    assertThat(Results.plan(sql("SELECT query.id, match.id, upper(match.title)" + join)))
        .contains("fetch: [id, title]");
    assertThat(
            Results.plan(
                sql("SELECT match.lang, count(*)" + join + " WHERE match.id > 5 GROUP BY 1")))
        .contains("fetch: [id, lang]");
    assertThat(
            Results.plan(
                sql("SELECT query, score" + join + " WHERE match IS NOT NULL ORDER BY match.id")))
        .contains("fetch: [id]");
  }

  @Test
  void anOuterRowWithNoMatchHasNoStruct() {
    assertThat(
            rows(
                "SELECT query.id, match, score"
                    + JOIN
                    + ", left_outer => true) WHERE match IS NULL"))
        .containsExactly("[36,null,null]", "[5,null,null]");
    assertThat(
            rows(
                "SELECT count(*), count(match) FROM nearest_join(TABLE(queries), TABLE(SELECT *"
                    + " FROM docs WHERE 1 = 0), left_outer => true)"))
        .containsExactly("[40,0]");
  }

  @EverySpark
  @Test
  void aFilterOnTheLeftRowMovesBelowTheJoin() {
    Dataset<Row> function = sql("SELECT match.id" + JOIN + ") WHERE query.id < 4 AND match.id > 0");
    Dataset<Row> call =
        LanceKnn.kNearestJoin(
                spark.table("queries").selectExpr("id AS q", "v"), spark.table("docs"))
            .k(3)
            .join()
            .where("q < 4 AND id > 0")
            .select("id");

    assertThat(Results.rows(function)).hasSize(12).isEqualTo(Results.rows(call));
    assertThat(Results.counter(function, Counter.QUERIES)).isEqualTo(4);
    assertThat(Results.counter(call, Counter.QUERIES)).isEqualTo(4);
  }

  @EverySpark
  @Test
  void oneViewMayBeBothSidesAndTheResultMayBeUsedTwice() {
    sql("CREATE TEMP VIEW few AS SELECT id, v FROM docs WHERE id < 5");
    sql("CREATE TEMP VIEW pairs AS SELECT * FROM nearest_join(TABLE(few), TABLE(few), k => 1)");

    assertThat(
            rows(
                "SELECT a.query.id, b.match.id, b.score FROM pairs a JOIN pairs b ON a.match.id ="
                    + " b.query.id + 3"))
        .containsExactly("[3,0,0.0]", "[4,1,0.0]");
    assertThat(
            rows(
                "WITH t AS (TABLE few) SELECT count(*) FROM nearest_join(TABLE(t), TABLE(t)) WHERE"
                    + " query.id <> match.id"))
        .containsExactly("[20]");
  }

  @EverySpark
  @Test
  void aCachedTableIsStillSearchedAndACachedResultSeesInserts() {
    sql("CACHE TABLE docs");
    sql("CACHE TABLE pairs AS SELECT query.id AS q, match.id AS d" + JOIN + ")");
    String scores = "SELECT score" + JOIN + ")";
    sql(scores).cache().count();
    sql("INSERT INTO docs SELECT id + 100000, tenant, lang, tags, title, v FROM queries");

    assertThat(Results.plan(spark.table("pairs"))).contains("InMemory");
    assertThat(Results.plan(sql(scores))).contains("InMemory");
    assertThat(rows("SELECT * FROM pairs WHERE d = q + 100000")).hasSize(38);
  }

  @EverySpark
  @Test
  void theSidesOfOneDataFrameStayApart() {
    sql("CREATE TABLE line AS SELECT id, array(float(id)) AS v FROM range(3)");
    Dataset<Row> line = spark.table("line");
    line.createOrReplaceTempView("plain");
    line.select("id", "v", "_rowid").createOrReplaceTempView("wider");

    for (String sides :
        List.of("plain), TABLE(plain", "wider), TABLE(plain", "plain), TABLE(wider")) {
      assertThat(
              rows(
                  "SELECT query.id FROM nearest_join(TABLE("
                      + sides
                      + "), within => 1.5) WHERE match.id < query.id"))
          .as(sides)
          .containsExactly("[1]", "[2]");
    }
  }

  @Test
  void theCallShowsItsRightTableAndKeepsItsVersion() {
    Dataset<Row> joined =
        LanceKnn.kNearestJoin(
                spark.table("queries").select("v"),
                spark.table("docs").where("array_contains(tags, 't1')"))
            .k(3)
            .join()
            .select("id");
    List<String> before =
        rows(
            "SELECT match.id FROM nearest_join(TABLE(queries), TABLE(SELECT * FROM docs WHERE id %%"
                + " 3 = 1), k => %d)",
            3);
    sql("DELETE FROM docs WHERE id % 2 = 0");

    assertThat(Scala.toJava(joined.queryExecution().analyzed().collectLeaves()))
        .anyMatch(leaf -> LanceTableHandle.of(leaf).isPresent());
    assertThat(Results.rows(joined)).isEqualTo(before);
  }

  @Test
  void theMetricIsThatOfTheIndex() {
    sql(
        "ALTER TABLE docs CREATE INDEX i USING ivf_flat (v) WITH (metric = 'cosine', num_partitions"
            + " = 2)");

    assertThat(Results.plan(sql("SELECT score" + JOIN + ")")))
        .contains("metric: cosine", "index: i");
    assertThat(Results.plan(sql("SELECT score" + JOIN + ", metric => 'dot')")))
        .contains("metric: dot", "exact (");
  }

  @EverySpark
  @Test
  void arraysOfDoublesWorkOnEitherSide() {
    sql("CREATE TABLE doubles AS SELECT id, CAST(v AS ARRAY<DOUBLE>) AS w FROM plain_docs");
    sql("SELECT id, CAST(v AS ARRAY<DOUBLE>) AS v FROM queries")
        .localCheckpoint()
        .createOrReplaceTempView("queries");

    assertPairs("doubles", "k => 3", "true", 3);
    assertPairs("docs", "k => 3", "true", 3);
    assertThat(
            Results.rows(
                LanceKnn.kNearestJoin(spark.table("queries").toDF("q", "v"), spark.table("doubles"))
                    .k(3)
                    .join()
                    .select("q", "id", "score")))
        .isEqualTo(expected("true", 3));
  }

  @Test
  void badCallsAreRefusedWithTheWayOut() {
    assertRefused(
        "SELECT *" + JOIN + ", nprobe => 2)", "no argument nprobe", "Did you mean nprobes?");
    assertRefused("SELECT *" + JOIN + ", k => 2)", "argument k twice");
    assertRefused("SELECT * FROM nearest_join(TABLE(queries), TABLE(docs), 3)", "by position");
    assertRefused(
        "SELECT * FROM nearest_join(TABLE(queries), 'docs')", "TABLE(name)", "argument right");
    assertRefused(
        "SELECT * FROM nearest_join(TABLE(queries), TABLE(docs), k => 0)", "from 1 to 100000");
    assertRefused("SELECT *" + JOIN + ", nprobes => int(rand() * 3))", "must be a constant");
    assertRefused("SELECT *" + JOIN + ", within => -1)", "at least 0");
    assertRefused("SELECT *" + JOIN + ", within => double('NaN'))", "within must be a number");
    assertRefused("SELECT *" + JOIN + ", left_column => 'title')", "must be ARRAY<FLOAT>");
    assertRefused(
        "SELECT *" + JOIN + ", matching => array('tenants'))",
        "no column tenants on the left side");
    assertRefused(
        "SELECT * FROM nearest_join(TABLE(SELECT v, v AS w FROM queries), TABLE(docs))",
        "several arrays",
        "left_column");
    assertRefused(
        "SELECT * FROM nearest_join(TABLE(docs), TABLE(queries))",
        "Write its rows to a Lance table");
    assertRefused(
        "SELECT * FROM nearest_join(TABLE(queries), TABLE(SELECT * FROM docs WHERE rand() < 0.5))",
        "is random");
    assertRefused(
        "SELECT * FROM nearest_join(TABLE(SELECT array(1F) AS v), TABLE(docs))",
        "vectors of one length");
  }
}
