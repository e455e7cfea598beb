package org.lance.spark.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** Branches that Spark makes, and names. */
class BranchStatementsTest extends SparkSuite {
  @BeforeEach
  void tableAndBranch() {
    sql(
        "CREATE TABLE t PARTITIONED BY (k) TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '2') AS"
            + " SELECT id, id % 2 AS k, array(float(id), 0F) AS v FROM range(600)");
    sql("ALTER TABLE t CREATE INDEX i USING ivf_flat (v)");
    assertThat(rows("ALTER TABLE t CREATE BRANCH dev")).containsExactly("[dev]");
  }

  private String summary(String table) {
    return rows("SELECT count(*), max(id) FROM " + table).get(0);
  }

  @Test
  @EverySpark
  void everyWayToNameABranchReachesItAlone() throws Exception {
    assertThat(new File(pathOf("t"), "tree/dev/data")).doesNotExist();
    Dataset<Row> more = sql("SELECT 700L AS id, 0L AS k, array(0F, 0F) AS v");
    Dataset<Row> byOption = spark.read().option("branch", "dev").table("t").cache();
    assertThat(byOption.count()).isEqualTo(600);

    sql("INSERT INTO t.branch_dev VALUES (600, 0, NULL)");
    more.writeTo("t").option("branch", "dev").append();
    more.write().format("lance").option("branch", "dev").mode("append").save(pathOf("t"));

    assertThat(summary("t")).isEqualTo("[600,599]");
    assertThat(summary("lance.t.branch_dev")).isEqualTo("[603,700]");
    assertThat(summary("t VERSION AS OF 'dev'")).isEqualTo("[603,700]");
    assertThat(byOption.count()).isEqualTo(603);
    byOption.createOrReplaceTempView("dev");
    assertThat(summary("(SELECT id FROM dev UNION ALL SELECT id FROM t)")).isEqualTo("[1203,700]");
    if (!isSpark3()) {
      assertThat(summary("(SELECT id FROM t UNION ALL SELECT id FROM t WITH (branch = 'dev'))"))
          .isEqualTo("[1203,700]");
    }
    assertThat(spark.read().format("lance").option("branch", "dev").load(pathOf("t")).count())
        .isEqualTo(603);
    more.write().option("branch", "dev").mode("overwrite").saveAsTable("t");
    assertThat(summary("t.branch_dev") + summary("t.branch_main")).isEqualTo("[1,700][600,599]");
    assertFails(
        () -> spark.read().option("branch", "nope").table("t").count(), "has no branch 'nope'");
  }

  @Test
  void statementsAndTheJoinWorkOnABranchAndVacuumKeepsWhatItNeeds() {
    String nearest =
        "SELECT match.id FROM nearest_join(TABLE(SELECT array(-9F, 0F) AS v), TABLE(%s), k => 1,"
            + " strategy => 'batched')";
    sql("DELETE FROM t WHERE id < 5");
    sql("DELETE FROM t.branch_dev WHERE id < 3");
    assertThat(rows(nearest, "t")).containsExactly("[5]");
    assertThat(rows(nearest, "t.branch_dev")).containsExactly("[3]");

    sql("CREATE TEMP VIEW n AS SELECT _rowaddr, id AS x FROM t.branch_dev");
    sql("ALTER TABLE t.branch_dev ADD COLUMNS x FROM n");
    set("spark.lance.update.mode", "columns");
    sql("UPDATE t.branch_dev SET v = array(-x, 0) WHERE k = 1");
    sql("INSERT INTO t.branch_dev VALUES (600, 0, array(600, 0), 600)");
    sql("ALTER TABLE t.branch_dev OPTIMIZE INDEX i");
    sql("INSERT OVERWRITE t VALUES (1, 1, NULL)");
    sql("VACUUM t RETAIN 0 HOURS");
    assertThat(rows(nearest, "t.branch_dev")).containsExactly("[9]");
    sql("OPTIMIZE t.branch_dev");
    sql("VACUUM t.branch_dev RETAIN 0 HOURS");

    assertThat(rows("SELECT count(*), count_if(x = id) FROM t.branch_dev"))
        .containsExactly("[598,598]");
    assertThat(summary("t")).isEqualTo("[1,1]");
  }

  @Test
  void tagsAndBranchesKnowWhereTheyBegan() {
    sql("DELETE FROM t.branch_dev WHERE id > 9");
    sql("DELETE FROM t WHERE id > 19");
    long version = otherWriter("t").version();
    sql("ALTER TABLE t CREATE TAG small AS OF BRANCH dev VERSION %d", version);
    sql("ALTER TABLE t CREATE BRANCH fix AS OF TAG small");
    sql("ALTER TABLE t.branch_dev CREATE BRANCH IF NOT EXISTS trunk AS OF BRANCH main");

    assertThat(
            summary("t VERSION AS OF 'small'")
                + summary("t.branch_fix")
                + summary("t.branch_trunk"))
        .isEqualTo("[10,9][10,9][20,19]");
    assertThat(Results.rows(sql("SHOW TAG IN t").select("name", "version", "branch")))
        .containsExactly("[small," + version + ",dev]");
    assertThat(Results.rows(sql("SHOW BRANCHES FROM t").select("name", "parent_branch")))
        .containsExactly("[dev,null]", "[fix,dev]", "[trunk,null]");
    assertRefused("ALTER TABLE t DROP BRANCH dev", "the branch fix, the tag small");
    assertRefused("RESTORE TABLE t TO VERSION AS OF 'small'", "on the branch dev");
    assertRefused("ALTER TABLE t CREATE BRANCH main", "has a branch main already");
    assertRefused("ALTER TABLE t CREATE BRANCH `a/b`", "cannot be named");
    assertRefused("DROP TABLE t.branch_dev", "DROP BRANCH");

    sql("ALTER TABLE t DROP BRANCH fix");
    sql("ALTER TABLE t DROP BRANCH IF EXISTS fix");
    sql("ALTER TABLE t CREATE BRANCH fix AS OF VERSION 1");
    assertThat(summary("t.branch_fix")).isEqualTo("[600,599]");
  }

  @Test
  @EverySpark
  void aViewOfABranchOrAVersionNeverChangesMain() {
    spark.read().option("branch", "dev").table("t").createOrReplaceTempView("of_branch");
    spark.read().option("version", "dev").table("t").createOrReplaceTempView("of_version");

    for (String view : isSpark3() ? List.of("of_version", "of_branch") : List.of("of_version")) {
      assertRefused("DELETE FROM " + view, "branch_<name>");
      assertRefused("DELETE FROM " + view + " WHERE k = 1", "branch_<name>");
      assertRefused("INSERT INTO " + view + " VALUES (600, 0, NULL)", "branch_<name>");
    }
    assertRefused("ALTER TABLE of_version CREATE INDEX b USING btree (id)", "branch_<name>");
    assertThat(summary("t")).isEqualTo("[600,599]");
  }

  @Test
  void aBranchOfABranchReadsTheIndexesOfMain() {
    sql("ALTER TABLE t CREATE BRANCH trial AS OF BRANCH dev");
    sql("DELETE FROM t.branch_trial WHERE k = 1 AND id > 9");
    sql("INSERT INTO t.branch_trial VALUES (600, 0, array(600F, 0F))");
    sql("ALTER TABLE t.branch_trial OPTIMIZE INDEX i");

    assertThat(summary("t.branch_trial WHERE k = 1")).isEqualTo("[5,9]");
    assertThat(
            rows(
                "SELECT id FROM vector_search('t.branch_trial', array(598, 0), 1, vector_column =>"
                    + " 'v')"))
        .containsExactly("[598]");
  }

  @Test
  @EverySpark
  void aBranchIsNotTakenForThatOfANamesakeInTheCurrentNamespace() {
    sql("CREATE TEMP VIEW dev AS SELECT * FROM t.branch_dev");
    sql("CREATE NAMESPACE ns");
    sql("USE ns");
    assertThat(summary("lance.t.branch_dev")).isEqualTo("[600,599]");
    sql("CREATE TABLE t AS SELECT 7 AS id");
    sql("ALTER TABLE t CREATE BRANCH dev");

    assertRefused("SELECT * FROM lance.t.branch_dev", "unclear whose branch");
    assertThat(summary("ns.t.branch_dev")).isEqualTo("[1,7]");
    assertThat(summary("dev")).isEqualTo("[600,599]");
  }

  @Test
  void aBackfillRefusesTheAddressesOfOtherRows() {
    sql("CREATE TEMP VIEW doubled AS SELECT _rowaddr, 2 * id AS a, 2 * id AS b FROM t");
    sql("ALTER TABLE t.branch_dev ADD COLUMNS a FROM doubled");
    sql("INSERT INTO t VALUES (600, 0, NULL)");
    sql("INSERT INTO t.branch_dev VALUES (700, 0, NULL, 1400)");

    assertRefused("ALTER TABLE t.branch_dev ADD COLUMNS b FROM doubled", "belong to other rows");
    sql(
        "CREATE TEMP VIEW both AS SELECT _rowaddr, 0 AS b FROM t.branch_dev WHERE id < 0 UNION ALL"
            + " SELECT _rowaddr, b FROM doubled");
    assertRefused("ALTER TABLE t.branch_dev ADD COLUMNS b FROM both", "belong to other rows");
    assertThat(summary("t.branch_dev WHERE a = 2 * id")).isEqualTo("[601,700]");
  }
}
