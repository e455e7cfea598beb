package org.lance.spark.join.rule;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.knn.KNearestJoin;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.Vectors;

/** Bounds, keys, and filters that only Spark can evaluate. */
class JoinConditionsTest extends JoinFunctionSuite {
  private static final int ALL = Integer.MAX_VALUE;
  private static final String LAYOUTS = "layouts";

  static Stream<Arguments> layouts() {
    return Stream.of(
        Arguments.of("ivf_flat", "local", false),
        Arguments.of("ivf_flat", "split", true),
        Arguments.of("ivf_sq", "split", false),
        Arguments.of("", "local", true));
  }

  /** Leaves deleted rows, and rows that the index does not cover. */
  private void create(String method, String distribution, boolean stableIds) {
    createTables(", 'enable_stable_row_ids' = '" + stableIds + "'");
    if (!method.isEmpty()) {
      createIndex(method);
      set("spark.lance.knn.strategy", "batched");
    }
    insert(
        "docs",
        "SELECT id + 100000 AS id, tenant, lang, tags, title, v FROM queries WHERE id < 20");
    delete("docs", "id % 11 = 4");
    set("spark.lance.knn.distribution", distribution);
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @MethodSource(LAYOUTS)
  void aBoundKeepsThePairsWithinIt(String method, String distribution, boolean stableIds) {
    create(method, distribution, stableIds);

    assertThat(Results.plan(assertPairs("docs", "within => 5", "distance <= 5", ALL)))
        .contains("within: 5.0")
        .doesNotContain("k:");
    assertPairs("docs", "within => 2, k => 3", "distance <= 2", 3);
    assertPairs("docs", "within => 0", "distance = 0", ALL);
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @MethodSource(LAYOUTS)
  void keysApplyBeforeTheNearestAreChosen(String method, String distribution, boolean stableIds) {
    create(method, distribution, stableIds);

    assertPairs("docs", "k => 4, matching => array('tenant')", "q.tenant = d.tenant", 4);
    assertPairs("docs", "k => 4, matching => array('lang')", "q.lang = d.lang", 4);
    assertPairs(
        "docs",
        "k => 9, differing => array('lang', 'tenant')",
        "q.lang <> d.lang AND q.tenant <> d.tenant",
        9);
    assertPairs(
        "docs",
        "within => 4, matching => 'lang', differing => 'tenant'",
        "q.lang = d.lang AND q.tenant <> d.tenant AND distance <= 4",
        ALL);
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @MethodSource(LAYOUTS)
  void sparkEvaluatesOnceWhatLanceCannot(String method, String distribution, boolean stableIds) {
    create(method, distribution, stableIds);
    LongAccumulator calls = spark.sparkContext().longAccumulator();
    spark
        .udf()
        .register(
            "rare",
            (UDF1<Long, Boolean>)
                id -> {
                  calls.add(1);
                  return id % 97 == 1;
                },
            DataTypes.BooleanType);

    Dataset<Row> joined =
        assertPairs(
            "SELECT * FROM docs WHERE rare(id) AND id < 5000",
            "k => 5",
            "d.id % 97 = 1 AND d.id < 5000",
            5);

    assertThat(Results.plan(joined))
        .contains("evaluated by Spark: ", "rare(")
        .doesNotContain("NestedLoop");
    assertThat(calls.value()).isEqualTo(sql("SELECT * FROM docs WHERE id < 5000").count());
    assertPairs(
        "SELECT * FROM docs WHERE size(array_intersect(tags, array('t1'))) > 0",
        "k => 5, matching => 'lang'",
        "d.id % 100000 % 3 = 1 AND q.lang = d.lang",
        5);
    assertPairs(
        "SELECT * FROM docs WHERE id IN (SELECT 3 * id FROM range(900))",
        "k => 5",
        "d.id % 3 = 0 AND d.id < 2700",
        5);
  }

  @Test
  void theCallTakesTheSameConditions() {
    createTables("");
    createIndex("ivf_flat");
    Dataset<Row> right =
        spark
            .table("docs")
            .withColumn("third", functions.expr("tags[0]"))
            .where("third = 't2'")
            .select("id", "lang", "tenant", "v");
    KNearestJoin join =
        LanceKnn.kNearestJoin(
                spark
                    .table("queries")
                    .selectExpr("id AS q", "lang AS l", "bigint(tenant) AS t", "v"),
                right)
            .within(6)
            .matching("l", "lang")
            .differing("t", "tenant")
            .select("id");

    assertThat(Results.rows(join.join().select("q", "id", "score")))
        .isEqualTo(
            expected(
                "d.id % 3 = 2 AND q.lang = d.lang AND q.tenant <> d.tenant AND distance <= 6",
                ALL));
    assertThat(join.recall(20)).isEqualTo(1.0);
    assertThat(join.nprobes(1).strategy("batched").recall(20)).isLessThan(1.0);
  }

  @Test
  void aBoundOnASimilarityIsALowerOne() {
    sql(
        "CREATE TABLE t AS SELECT id, array(float(cos(id / 100)), float(sin(id / 100))) AS v FROM"
            + " range(300)");
    String join =
        "SELECT count(*), max(match.id) FROM nearest_join(TABLE(SELECT array(2F, 0F) AS v),"
            + " TABLE(t), metric => '%s', within => %s)";

    assertThat(rows(join, "cosine", "0.5")).containsExactly("[105,104]");
    assertThat(rows(join, "cosine", "1")).containsExactly("[1,0]");
    assertThat(rows(join, "dot", "-1")).containsExactly("[210,209]");
  }

  @Test
  void keysAreEqualAsInSql() {
    sql(
        "CREATE TABLE t AS SELECT id, element_at(array(0D, double('NaN'), NULL), int(id) + 1) AS x,"
            + " array(1F) AS v FROM range(3)");
    sql(
        "CREATE TEMP VIEW q AS SELECT id, element_at(array(-0F, float('NaN'), NULL), int(id) + 1)"
            + " AS x, array(1F) AS v FROM range(3)");

    assertThat(
            rows(
                "SELECT query.id, match.id FROM nearest_join(TABLE(q), TABLE(t), matching => 'x')"))
        .containsExactly("[0,0]", "[1,1]");
    assertThat(
            rows(
                "SELECT query.id, match.id FROM nearest_join(TABLE(q), TABLE(t), differing => 'x',"
                    + " left_outer => true)"))
        .containsExactly("[0,1]", "[1,0]", "[2,null]");
  }

  @Test
  void matchingKeysPrunePartitions() {
    sql(
        "CREATE TABLE t PARTITIONED BY (tenant) AS SELECT id, int(id % 20) AS tenant,"
            + " array(float(id), 0F) AS v FROM range(0, 40000, 1, 1)");
    Dataset<Row> joined =
        sql(
            "SELECT match.id FROM nearest_join(TABLE(SELECT 3L AS tenant, array(100F, 0F) AS v),"
                + " TABLE(t), k => 2, matching => 'tenant')");

    assertThat(Results.rows(joined)).containsExactly("[103]", "[83]");
    assertThat(Results.counter(joined, Counter.KEYS_READ)).isEqualTo(2000);
    assertThat(Results.counter(joined, Counter.BYTES_READ)).isEqualTo(2000 * 2 * Float.BYTES);
  }

  @ParameterizedTest
  @ValueSource(strings = {"local", "split"})
  void rowsWithMoreMatchesThanFitAreStreamed(String distribution) {
    sql(
        "CREATE TABLE t AS SELECT id, array(float(id % 1000), 0F) AS v FROM range(0, 2000000, 1,"
            + " 2)");
    set("spark.lance.knn.distribution", distribution);
    String left =
        "SELECT id, array(element_at(array(5000F, 500F, -949F, 500F, -5000F), int(id) + 1), 0F) AS"
            + " v FROM range(0, 5, 1, 1)";

    assertThat(
            rows(
                "SELECT query.id, count(*), sum(match.id) FROM nearest_join(TABLE(%s), TABLE(t),"
                    + " within => 950, left_outer => true) GROUP BY 1",
                left))
        .containsExactly(
            "[0,1,null]",
            "[1,2000000,1999999000000]",
            "[2,4000,3998002000]",
            "[3,2000000,1999999000000]",
            "[4,1,null]");
  }

  @Test
  void moreRowsThanFitMayShareADifferingKey() {
    sql(
        "CREATE TABLE t AS SELECT id, id >= 2999990 AS late, array(float(id), 0F) AS v FROM"
            + " range(0, 3000000, 1, 1)");

    assertThat(
            rows(
                "SELECT match.id FROM nearest_join(TABLE(SELECT false AS late, array(0F, 0F) AS v),"
                    + " TABLE(t), k => 2, differing => 'late')"))
        .containsExactly("[2999990]", "[2999991]");
  }

  @Test
  void aNarrowedKeyPrunesNothing() {
    set("spark.sql.ansi.enabled", false);
    sql(
        "CREATE TABLE t PARTITIONED BY (wide) AS SELECT id, shiftleft(id, 32) + 7 AS wide,"
            + " array(1F) AS v FROM range(3)");

    assertThat(
            rows(
                "SELECT match.id FROM nearest_join(TABLE(SELECT 7 AS key, array(1F) AS v),"
                    + " TABLE(SELECT id, int(wide) AS key, v FROM t), matching => 'key')"))
        .hasSize(3);
  }

  @Test
  @Timeout(value = 2, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void aSplitJoinReadsManySmallSlices() {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('enable_stable_row_ids' = 'true',"
            + " 'v.arrow.fixed-size-list.size' = 2) AS SELECT id, id DIV 100 % 4 AS turn,"
            + " array(float(id), 0F) AS v FROM range(0, 200000, 1, 1)");
    sql("ALTER TABLE t CREATE INDEX z USING zonemap (turn) WITH (rows_per_zone = 100)");
    sql("ALTER TABLE t CREATE INDEX i USING ivf_sq (v) WITH (num_partitions = 4)");
    set("spark.lance.knn.distribution", "split");

    assertThat(
            rows(
                "SELECT match.id FROM nearest_join(TABLE(SELECT array(120F, 0F)), TABLE(SELECT *"
                    + " FROM t WHERE turn = 0), k => 1)"))
        .containsExactly("[99]");
  }

  @Test
  void aTargetRecallHoldsForRarePairs() throws Exception {
    Vectors docs = Vectors.clustered(20_000, 16, 1);
    docs.frame(spark).writeTo("t").tableProperty("v.arrow.fixed-size-list.size", "16").create();
    sql("ALTER TABLE t CREATE INDEX i USING ivf_flat (v) WITH (num_partitions = 256)");
    String join =
        "SELECT query.id, match.id FROM nearest_join(TABLE(SELECT * FROM t WHERE id < 4000),"
            + " TABLE(t), within => 0.85, differing => 'id', %s)";
    Dataset<Row> tuned = sql(join, "target_recall => 0.95");
    long all = sql(join, "exact => true").count();

    assertThat(all).isBetween(30L, 400L);
    assertThat((double) tuned.collectAsList().size()).isGreaterThanOrEqualTo(0.95 * all);
    assertThat(Results.counter(tuned, Counter.PROBES_CHOSEN)).isBetween(2L, 32L);
  }
}
