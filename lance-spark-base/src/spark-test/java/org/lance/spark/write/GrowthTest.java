package org.lance.spark.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.lance.index.Index;
import org.lance.index.OptimizeOptions;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.InterruptingSource;
import org.lance.spark.testing.Jobs;
import org.lance.spark.testing.KeyedSuite;
import org.lance.spark.testing.Results;

/** Work that must not grow faster than its statement, or pile up on the driver. */
class GrowthTest extends KeyedSuite {
  @Test
  void tinyPartitionsShareTasksAndTheirDeletionFilesAreWrittenByTasks() throws Exception {
    sql("CREATE TABLE t PARTITIONED BY (k) AS SELECT id % 210 AS k, id FROM range(420)");

    Dataset<Row> groups = assertAsShuffled("SELECT k, sum(id) FROM t GROUP BY k", 1);
    assertThat(Results.tasks(groups)).isEqualTo(2);
    assertThat(Results.plan(groups)).contains("210 keys are too small");
    assertThat(Results.exchanges(sql("SELECT k, sum(id) FROM t WHERE k < 90 GROUP BY k"))).isZero();
    assertThat(Results.exchanges(sql("SELECT * FROM t a JOIN t b USING (k)"))).isZero();

    assertThat(Jobs.of(spark, "DELETE FROM t WHERE id < 200"))
        .anyMatch(job -> job.matches("Deleting rows of .* in 2 tasks"));
    assertThat(rows("SELECT count(*), min(id) FROM t")).containsExactly("[220,200]");
  }

  @Test
  @EverySpark
  void aDeleteOfWholePartitionsReadsNoRow() throws Exception {
    sql(
        "CREATE TABLE t PARTITIONED BY (k, days(d)) AS SELECT id % 2 AS k,"
            + " date_from_unix_date(int(id % 3)) AS d, id FROM range(12)");

    assertThat(Jobs.of(spark, "DELETE FROM t WHERE k = 1 OR d < '1970-01-02'")).isEmpty();
    assertThat(Jobs.of(spark, "DELETE FROM t WHERE k = 0 AND id = 2")).isNotEmpty();
    sql("CREATE TEMP VIEW some AS SELECT * FROM t WHERE id = 4");
    assertRefused("DELETE FROM some WHERE k = 0", "only some of a table's rows");
    assertRefused("DELETE FROM some", "only some of a table's rows");
    assertThat(rows("SELECT id FROM t")).containsExactly("[10]", "[4]", "[8]");
  }

  @Test
  void tasksExtendAZonemapAndAnIndexAfterALargeWrite() throws Exception {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('lance.zonemap.columns' = 'id') AS SELECT id, -id AS n FROM"
            + " range(100)");
    sql("ALTER TABLE t CREATE INDEX by_n USING btree (n)");
    set("spark.lance.index.minRowsPerTask", 1000);

    assertThat(Jobs.of(spark, "INSERT INTO t SELECT id, -id FROM range(100, 40000, 1, 2)"))
        .anyMatch(job -> job.matches("Extending the index id_zonemap .* in 2 tasks"));
    assertThat(Jobs.of(spark, "ALTER TABLE t OPTIMIZE INDEX by_n"))
        .anyMatch(job -> job.startsWith("Extending"));
    assertThat(segments("id_zonemap")).hasSize(1);
    assertPrunes(50, 30000);
    // Another program can go on from there.
    sql("ALTER TABLE t UNSET TBLPROPERTIES ('lance.zonemap.columns')");
    sql("INSERT INTO t VALUES (40000, 0)");
    otherWriter("t").run(table -> table.optimizeIndices(OptimizeOptions.builder().build()));
    assertPrunes(30000, 40000);
  }

  @Test
  void anInsertLeavesTheLargeSegmentsOfAZonemapAlone() {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 30000, 1, 3)");
    otherWriter("t").addZonemapInSegments("id", 100);
    List<UUID> large = segments("zones");
    sql("ALTER TABLE t SET TBLPROPERTIES ('lance.zonemap.columns' = 'id')");
    sql("INSERT INTO t SELECT id FROM range(30000, 31000, 1, 1)");
    sql("INSERT INTO t VALUES (31000)");

    assertThat(segments("zones")).hasSize(4).containsAll(large);
    assertPrunes(50, 30500, 31000);
    assertThat(Results.plannedRows(sql("SELECT * FROM t WHERE id = 30500"))).isEqualTo(100);
  }

  private List<UUID> segments(String name) {
    return otherWriter("t")
        .call(
            table ->
                table.getIndexes().stream()
                    .filter(index -> index.name().equals(name))
                    .map(Index::uuid)
                    .toList());
  }

  private void assertPrunes(long... ids) {
    for (long id : ids) {
      Dataset<Row> one = sql("SELECT id FROM t WHERE id = " + id);
      assertThat(Results.rows(one)).containsExactly("[" + id + "]");
      assertThat(Results.plannedRows(one)).isLessThanOrEqualTo(8192);
    }
  }

  @Test
  void aFilterThatKeepsFewRowsLetsItsTableBeBroadcast() {
    sql("CREATE TABLE t AS SELECT xxhash64(id) AS id, id % 100 AS k FROM range(50000)");
    set("spark.sql.autoBroadcastJoinThreshold", 10_000);
    String join = "SELECT b.k FROM t a JOIN t b USING (id) WHERE a.k %s 7";

    assertThat(Results.plan(sql(join, "="))).contains("BroadcastHashJoin");
    assertThat(Results.plan(sql(join, "<>"))).contains("SortMergeJoin");
  }

  @Test
  void anInterruptEndsThePlanningOfAScan() {
    sql("CREATE TABLE t AS SELECT id FROM range(3)");
    InterruptingSource.createView(spark, "first", () -> Thread.currentThread().interrupt());
    try {
      assertFails(() -> Results.plan(sql("SELECT * FROM first, t")), "was interrupted");
    } finally {
      Thread.interrupted();
    }
  }
}
