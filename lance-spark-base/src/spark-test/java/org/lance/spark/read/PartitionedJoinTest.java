package org.lance.spark.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.WriteParams;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.LogLines;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

class PartitionedJoinTest extends SparkSuite {
  private static final String REPORTING = "spark.lance.partition.reporting.enabled";
  private static final String BOTH_KEYS =
      "SELECT a.region, a.year, a.x, b.x FROM a JOIN b ON a.region = b.region AND a.year = b.year";

  @BeforeEach
  void allowStoragePartitionedJoins() {
    set("spark.sql.autoBroadcastJoinThreshold", -1);
    set("spark.sql.sources.v2.bucketing.enabled", true);
    set("spark.sql.sources.v2.bucketing.pushPartValues.enabled", true);
  }

  /** Both tables have a NULL region, and each has a year that the other lacks. */
  private void twoTables() {
    for (String table : List.of("a", "b")) {
      sql(
          "CREATE TABLE %s TBLPROPERTIES ('lance.partition.columns' = 'region,year') AS SELECT"
              + " nullif(concat('r', id %% 3), 'r2') AS region, CAST(%d + id %% 4 AS INT) AS year,"
              + " id AS x FROM range(0, 36, 1, 3)",
          table, table.equals("a") ? 2020 : 2021);
    }
  }

  /** Counts a query's exchanges, and asserts that it gives the same rows with reporting off. */
  private long exchanges(String query) {
    set(REPORTING, false);
    Dataset<Row> shuffled = sql(query);
    List<String> expected = withoutAdaptiveExecution(() -> Results.rows(shuffled));
    assertThat(Results.exchanges(shuffled)).as("exchanges with reporting off").isPositive();
    set(REPORTING, true);
    Dataset<Row> reported = sql(query);
    assertThat(Results.rows(reported)).as(query).isNotEmpty().isEqualTo(expected);
    return Results.exchanges(reported);
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void joinsAndAggregatesOnTheKeysNeedNoShuffle(boolean adaptive) {
    set("spark.sql.adaptive.enabled", adaptive);
    twoTables();
    assertThat(otherWriter("a").fragmentCount()).isEqualTo(12);
    // Several fragments now hold one key.
    sql("INSERT INTO a SELECT region, year, x + 100 FROM a");
    for (String query :
        List.of(
            BOTH_KEYS,
            BOTH_KEYS.replace("JOIN", "LEFT JOIN"),
            BOTH_KEYS.replace("JOIN", "FULL JOIN"),
            "SELECT a.x, b.x FROM a JOIN b ON a.year = b.year AND a.region = b.region",
            "SELECT a.x, b.x FROM a JOIN b ON a.year = b.year",
            BOTH_KEYS + " WHERE a.year = 2022 AND b.x > 3",
            "SELECT region, year, sum(x) FROM a GROUP BY region, year",
            "SELECT year, sum(x) FROM a GROUP BY year",
            "SELECT a.x, b.x, c.x FROM a JOIN b USING (region, year) JOIN a c USING (region,"
                + " year)")) {
      assertThat(exchanges(query)).as(query).isZero();
    }
    assertThat(otherWriter("a").<Integer>call(table -> table.getIndexes().size()))
        .as("index segments")
        .isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void reportedKeysWorkWithPruningLimitsPartialClusteringAndAnEmptySide(boolean adaptive) {
    set("spark.sql.adaptive.enabled", adaptive);
    twoTables();
    sql("INSERT INTO a SELECT region, year, x + 100 FROM a");
    sql("ALTER TABLE a CREATE INDEX z USING zonemap (x) WITH (rows_per_zone = 1)");
    assertThat(Results.plannedRows(sql(BOTH_KEYS + " WHERE a.x IN (13, 122)"))).isEqualTo(2);
    assertThat(exchanges(BOTH_KEYS + " WHERE a.x IN (13, 122)")).isZero();
    assertThat(exchanges(BOTH_KEYS.replace("FROM a", "FROM (SELECT * FROM a LIMIT 20) a")))
        .isZero();
    // One side has no partitions to report, and no rows to shuffle.
    exchanges(
        BOTH_KEYS.replace("JOIN b", "LEFT JOIN (SELECT * FROM b WHERE x < 0 AND year = 1) b"));
    set("spark.sql.files.maxPartitionBytes", 1 << 20);
    set("spark.sql.sources.v2.bucketing.partiallyClusteredDistribution.enabled", true);
    assertThat(exchanges(BOTH_KEYS)).isZero();
    assertThat(exchanges(BOTH_KEYS.replace("JOIN", "FULL JOIN"))).isZero();
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRuntimeFilterDropsPartitionsOfAJoinThatNeedsNoShuffle(boolean adaptive) {
    set("spark.sql.adaptive.enabled", adaptive);
    twoTables();
    sql(
        "CREATE TABLE years AS SELECT * FROM VALUES (2022, 'this'), (2023, 'next') AS y(year,"
            + " name)");
    String query =
        "SELECT /*+ BROADCAST(y) */ a.region, a.x, b.x FROM a JOIN years y ON a.year = y.year JOIN"
            + " b ON a.region = b.region AND a.year = b.year WHERE y.name = 'this'";
    assertThat(exchanges(query)).as("the broadcast alone").isLessThanOrEqualTo(1);
    Dataset<Row> pruned = sql(query);
    pruned.collectAsList();
    assertThat(Results.operators(pruned))
        .anyMatch(
            scan ->
                scan.metrics()
                    .get("lancePlannedFragments")
                    .exists(planned -> planned.value() == 2));
  }

  @EverySpark
  @Test
  void aCollatedKeyIsRefused() {
    assumeFalse(isSpark3(), "Spark 3.5 has no collations");
    assertRefused(
        "CREATE TABLE t (s STRING COLLATE UTF8_LCASE, x INT) PARTITIONED BY (s)",
        "COLLATE UTF8_LCASE");
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @ValueSource(
      strings = {
        "id % 2 = 0",
        "CAST(id % 3 - 1 AS TINYINT)",
        "CAST(id % 3 AS SMALLINT)",
        "id % 3 * 9000000000",
        "concat('😀', id % 3)",
        "date_from_unix_date(CAST(id % 3 - 1 AS INT))",
        "timestamp_micros(id % 3 - 1)"
      })
  void everyKeyTypeJoinsByPath(String key) {
    for (String table : List.of("a", "b")) {
      spark
          .range(12)
          .selectExpr("IF(id = 0, NULL, " + key + ") AS `the key`", "id")
          .write()
          .format("lance")
          .partitionBy("`the key`")
          .save(pathOf(table));
      spark.read().format("lance").load(pathOf(table)).createOrReplaceTempView("path_" + table);
    }
    assertThat(exchanges("SELECT * FROM path_a FULL JOIN path_b USING (`the key`)")).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "false,r1,has no zonemap on region",
    "true,r1,holds more than one value of region",
    "true,,holds more than one value of region"
  })
  void aMixedFragmentOfAnotherWriterMakesTheJoinShuffle(
      boolean indexed, String secondRegion, String reason) {
    twoTables();
    otherWriter("a")
        .write(
            WriteParams.WriteMode.APPEND,
            otherWriter("a").call(table -> table.getSchema()),
            batch -> {
              for (int row = 0; row < 2; row++) {
                String region = row == 0 ? "r0" : secondRegion;
                if (region != null) {
                  ((VarCharVector) batch.getVector("region"))
                      .setSafe(row, region.getBytes(StandardCharsets.UTF_8));
                }
                ((IntVector) batch.getVector("year")).setSafe(row, 2022);
                ((BigIntVector) batch.getVector("x")).setSafe(row, 999);
              }
              batch.setRowCount(2);
            });
    if (indexed) {
      sql("INSERT INTO a VALUES ('r0', 2022, 1000)");
    }
    assertThat(exchanges(BOTH_KEYS)).isPositive();
    assertThat(
            LogLines.warningsOf(
                () ->
                    assertThat(Results.plan(sql(BOTH_KEYS)))
                        .contains("not reported (fragment 12 " + reason)))
        .anyMatch(line -> line.contains(reason));
  }

  @Test
  void maxPartitionsCountsTheKeysLeftAfterFilters() {
    twoTables();
    set("spark.lance.partition.reporting.maxPartitions", 5);
    assertThat(Results.plan(sql(BOTH_KEYS)))
        .contains("keys are more than spark.lance.partition.reporting.maxPartitions, 5");
    assertThat(exchanges(BOTH_KEYS)).isPositive();
    assertThat(exchanges(BOTH_KEYS + " WHERE a.year = 2022")).isZero();
  }

  @Test
  void explainNamesTheSettingThatMakesAJoinShuffle() {
    twoTables();
    set("spark.sql.sources.v2.bucketing.enabled", false);
    assertThat(Results.plan(sql(BOTH_KEYS)))
        .contains(
            "joins still shuffle: spark.sql.sources.v2.bucketing.enabled is false", "Exchange");
  }

  @EverySpark
  @Test
  void everyWayToDeclarePartitioningSetsTheSameProperty() throws Exception {
    Dataset<Row> rows = sql("SELECT 'r' AS Region, 1 AS year, 2 AS x");
    sql("CREATE TABLE t1 (Region STRING, year INT, x INT) PARTITIONED BY (region, year)");
    assertThat(
            LogLines.warningsOf(
                () ->
                    sql(
                        "CREATE TABLE t2 (Region STRING, year INT) TBLPROPERTIES"
                            + " ('lance.partition.columns' = ' REGION ,, year,region')")))
        .anyMatch(line -> line.contains("more than once"));
    rows.writeTo("t3").partitionedBy(rows.col("region"), rows.col("year")).create();
    rows.write().format("lance").partitionBy("region", "year").save(pathOf("t4"));
    for (String table : List.of("t1", "t2", "t3", "t4")) {
      assertThat(rows("SHOW TBLPROPERTIES " + table))
          .containsExactly("[lance.partition.columns,Region,year]");
      assertThat(rows("DESCRIBE " + table)).contains("[# Partition Information,,]");
      assertThat(rows("SHOW CREATE TABLE " + table).get(0))
          .contains("PARTITIONED BY (Region, year)");
    }
    assertFails(
        () -> rows.write().format("lance").partitionBy("x").mode("append").save(pathOf("t4")),
        "is partitioned by [Region, year]");
  }

  @Test
  void anUnsupportedPartitioningIsRefused() {
    String create = "CREATE TABLE t (id INT, d DOUBLE, m DECIMAL(5,1), s STRUCT<a: INT>) ";
    assertRefused(create + "PARTITIONED BY (d)", "Cannot partition by d of type DOUBLE");
    assertRefused(create + "PARTITIONED BY (s.a)", "top-level column");
    assertRefused(create + "PARTITIONED BY (truncate(4, id))", "plain columns");
    assertRefused(create + "TBLPROPERTIES ('lance.partition.columns' = 'nope')", "no column nope");
    sql(create);
    assertRefused(
        "ALTER TABLE t SET TBLPROPERTIES ('lance.partition.columns' = 'm')", "DECIMAL(5,1)");
    otherWriter("t").run(table -> table.updateConfig(Map.of("lance.partition.columns", "d")));
    assertThat(
            LogLines.warningsOf(
                () -> assertThat(Results.plan(spark.table("t"))).contains("partitioning: none")))
        .anyMatch(line -> line.contains("taken to be unpartitioned"));
  }

  /** Each query goes wrong on some release of Spark, if its scans report all of their keys. */
  @EverySpark
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "shuffle allowJoinKeysSubsetOfPartitionKeys|SELECT * FROM falling JOIN plain USING (y)",
        "allowJoinKeysSubsetOfPartitionKeys|SELECT *, sum(v) OVER (PARTITION BY y) FROM falling",
        "shuffle|SELECT p.* FROM early RIGHT JOIN plain p ON early.y = p.y JOIN late ON p.y ="
            + " late.y",
        "partiallyClusteredDistribution|SELECT a.y, count(*) FROM falling a JOIN early b ON a.y ="
            + " b.y GROUP BY a.y"
      })
  void keysAreNotReportedWhereSparkWouldMisuseThem(String settings, String query) {
    sql(
        "CREATE TABLE falling PARTITIONED BY (r, y) AS SELECT id v, int(id % 4) r,"
            + " int(2022 - id % 4 % 3) y FROM range(24)");
    sql("SELECT id w, int(2019 + id % 4) y FROM range(8)").createOrReplaceTempView("plain");
    sql("CREATE TABLE early PARTITIONED BY (y) AS VALUES 2020, 2022 AS years(y)");
    sql("CREATE TABLE late PARTITIONED BY (y) AS VALUES 2019, 2021 AS years(y)");
    set("spark.sql.files.maxPartitionBytes", 1 << 20);
    for (String name : settings.split(" ", -1)) {
      set("spark.sql.sources.v2.bucketing." + name + ".enabled", true);
    }
    set("spark.sql.requireAllClusterKeysForCoPartition", false);

    exchanges(query);
  }
}
