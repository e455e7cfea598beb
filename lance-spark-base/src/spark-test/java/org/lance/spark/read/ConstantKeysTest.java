package org.lance.spark.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.joins.ShuffledHashJoinExec;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.KeyedSuite;
import org.lance.spark.testing.Results;

/** A partitioned join neither sorts nor hashes the columns that have one value in a task. */
class ConstantKeysTest extends KeyedSuite {
  private static final String CREATE =
      "CREATE TABLE %s PARTITIONED BY (%s) AS SELECT nullif(string(id %% 3), '0') AS r, int(id %%"
          + " %d) AS y, nullif(pmod(hash(id), 900), 7) AS k, id FROM range(%d)";
  private static final String JOIN =
      "SELECT /*+ %s(b) */ * FROM a %s JOIN b ON a.k = b.k AND a.r = b.r AND a.y = b.y AND a.id <>"
          + " b.id";

  @BeforeEach
  void createTables() {
    set("spark.sql.requireAllClusterKeysForCoPartition", false);
    sql(CREATE, "a", "r, y", 2, 12000);
    sql(CREATE, "b", "r, y", 4, 2000);
  }

  private static List<Integer> keyCounts(Dataset<Row> query) {
    return Results.operators(query).stream()
        .map(
            node ->
                node instanceof SortExec sort
                    ? sort.sortOrder().size()
                    : node instanceof ShuffledHashJoinExec join ? join.leftKeys().size() : 0)
        .filter(count -> count > 0)
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"FULL", "INNER", "LEFT"})
  @EverySpark(firstCaseOnly = true)
  void onlyTheVaryingKeyIsSortedOrHashed(String type) {
    assertThat(keyCounts(assertAsShuffled(JOIN.formatted("MERGE", type), 0))).containsExactly(1, 1);
    assertThat(keyCounts(assertAsShuffled(JOIN.formatted("SHUFFLE_HASH", type), 0)))
        .containsExactly(type.equals("FULL") ? 3 : 1);
  }

  @Test
  @EverySpark
  void aJoinOnPartitionColumnsAloneSortsNothingUnderAdaptiveExecution() {
    set("spark.sql.adaptive.enabled", true);
    String query =
        "SELECT * FROM a LEFT JOIN (SELECT r, y, max(id) AS last FROM b GROUP BY r, y) USING (r,"
            + " y)";
    Dataset<Row> joined = assertAsShuffled(query, 0);
    assertThat(Results.plan(joined).split("Initial Plan")[0])
        .contains("SortMergeJoin")
        .doesNotContain("Sort [");
  }

  @Test
  void aColumnThatIsBucketedOnOneSideIsStillSorted() {
    assumeTrue(spark.version().compareTo("4.2") > 0, "Earlier Sparks shuffle this join");
    sql(CREATE, "c", "r, bucket(2, y)", 8, 2000);
    sql(CREATE, "d", "r, y", 8, 2000);
    set("spark.sql.sources.v2.bucketing.allowCompatibleTransforms.enabled", true);
    String query = "SELECT * FROM c JOIN d USING (r, y, k)";
    assertThat(keyCounts(assertAsShuffled(query, 0))).containsExactly(2, 2);

    String twice = "SELECT * FROM e FULL JOIN f ON e.y = f.y AND e.z = f.z AND e.z = f.y";
    sql(
        "CREATE TABLE e PARTITIONED BY (bucket(2, y), z) AS SELECT int(id % 8) y, int(id div 8 % 8)"
            + " z FROM range(640)");
    sql("CREATE TABLE f PARTITIONED BY (y, z) AS SELECT * FROM e");
    assertThat(sorts(assertAsShuffled(twice, 0))).isEqualTo(2);
  }

  @Test
  void aSideThatIsShuffledToTheKeysIsSortedByAllOfThem() {
    assumeTrue(spark.version().compareTo("4") > 0, "Spark 3.5 shuffles both sides");
    set("spark.sql.sources.v2.bucketing.shuffle.enabled", true);
    String query =
        "SELECT * FROM a RIGHT JOIN (SELECT string(id % 7) AS r, int(id % 5) AS y, id % 900 AS k"
            + " FROM range(5000)) USING (r, y, k)";
    assertThat(keyCounts(assertAsShuffled(query, 1))).containsExactly(3, 3);
  }

  @Test
  @EverySpark
  void aKeyIsNotReadAndAFilterThatZonesProveIsNotEvaluated() {
    sql(
        "CREATE TABLE long_keys PARTITIONED BY (r) AS SELECT repeat(string(id % 3), 40) AS r FROM"
            + " range(60000)");
    String query = "SELECT r, count(*) FROM long_keys WHERE r > '1' GROUP BY r";
    Dataset<Row> keyed = assertAsShuffled(query, 0);
    assertThat(Results.rows(keyed)).hasSize(2);
    assertThat(Results.bytesRead(keyed)).isZero();

    set("spark.lance.slices.enabled", false);
    assertThat(Results.bytesRead(assertAsShuffled(query, 0))).isPositive();
  }

  @Test
  void aFilterThatOneFragmentFailsIsStillEvaluated() {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('lance.zonemap.columns' = 'a,b') AS SELECT id AS a, id AS b"
            + " FROM range(0, 60000, 1, 3)");
    sql("INSERT INTO t VALUES (5, 5), (NULL, 6), (7, NULL), (-1, 8)");
    assertThat(rows("SELECT sum(a), sum(b) FROM t WHERE a >= 0 AND b < 30000"))
        .isEqualTo(rows("SELECT sum(id) + 5, sum(id) + 5 FROM range(30000)"));
  }
}
