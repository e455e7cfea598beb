package org.lance.spark.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

class HistoryTest extends SparkSuite {
  @BeforeEach
  void threeVersions() {
    sql("CREATE TABLE t AS SELECT 1 AS id");
    sql("INSERT INTO t VALUES (2)");
    sql("DELETE FROM t WHERE id = 1");
  }

  private List<String> read(String option, String value) {
    List<String> byPath =
        Results.rows(spark.read().format("lance").option(option, value).load(pathOf("t")));
    assertThat(Results.rows(spark.read().option(option, value).table("t"))).isEqualTo(byPath);
    return byPath;
  }

  @EverySpark
  @Test
  void timeTravelByVersionTagOrTimestamp() {
    set("spark.sql.session.timeZone", "+08:00");
    sql("alter table t create tag `both-rows` as of version 2;");
    Dataset<Row> versions = sql("SHOW VERSIONS FROM t");
    String second =
        versions
            .where("version = 2")
            .selectExpr("CAST(committed_at AS STRING)")
            .first()
            .getString(0);

    assertThat(Results.rows(versions.drop("committed_at")))
        .containsExactly("[1,1,1]", "[2,2,2]", "[3,1,1]");
    assertThat(
            List.of(
                rows("SELECT * FROM t VERSION AS OF 'both-rows'"),
                rows("SELECT * FROM t TIMESTAMP AS OF '%s'", second),
                read("version", "both-rows"),
                read("versionAsOf", "2"),
                read("timestampAsOf", second)))
        .containsOnly(List.of("[1]", "[2]"));
    assertRefused("SELECT * FROM t TIMESTAMP AS OF '2001-01-01'", "no version as old as");
    assertRefused("SELECT * FROM t VERSION AS OF 'nope'", "has no tag 'nope'");
    assertFails(() -> read("timestampAsOf", "soon"), "timestampAsOf must be a time");
  }

  @Test
  void tagsAreCreatedListedAndDropped() {
    sql("ALTER TABLE t CREATE TAG Now");
    sql("ALTER TABLE t CREATE TAG IF NOT EXISTS Now AS OF VERSION 1");
    assertRefused(
        "ALTER TABLE t CREATE TAG IF NOT EXISTS later AS OF VERSION nope", "no tag 'nope'");
    assertThat(tags("t")).containsExactly("[Now,3]");
    assertRefused("ALTER TABLE t CREATE TAG Now", "already");
    assertRefused("ALTER TABLE t CREATE TAG `é`", "cannot be named");
    assertRefused("ALTER TABLE t CREATE TAG `2`", "cannot be named");
    assertRefused("ALTER TABLE t CREATE TAG later AS OF VERSION 9", "no version 9");
    assertRefused("ALTER TABLE t CREATE TAG x AS OF 1", "expected VERSION", "pos 33");

    sql("ALTER TABLE t DROP TAG Now");
    sql("ALTER TABLE t DROP TAG IF EXISTS Now");
    assertRefused("ALTER TABLE t DROP TAG Now", "has no tag");
    assertThat(rows("SHOW TAGS FROM t")).isEmpty();
  }

  @EverySpark
  @Test
  void aRestoredVersionIsTheLatestAndCanBeWritten() {
    sql("CACHE TABLE t");
    assertThat(rows("RESTORE TABLE t TO VERSION AS OF 1")).containsExactly("[1,4]");
    assertThat(rows("SELECT * FROM t")).containsExactly("[1]");
    sql("INSERT INTO t VALUES (5)");
    assertThat(rows("SELECT * FROM t")).containsExactly("[1]", "[5]");
    assertThat(rows("RESTORE TABLE t TO TIMESTAMP AS OF '2999-01-01'")).containsExactly("[5,6]");

    sql("SELECT * FROM t VERSION AS OF 1").drop("nothing").createOrReplaceTempView("past");
    assertRefused("VACUUM past", "not a Lance table");
  }

  /** The manual states this limit of lance-core. */
  @Test
  void restoreFreesTheStableRowIdsOfLaterRows() {
    sql("CREATE TABLE s TBLPROPERTIES ('enable_stable_row_ids' = 'true') AS SELECT 1 AS id");
    sql("INSERT INTO s VALUES (2)");

    sql("RESTORE TABLE s TO VERSION AS OF 1");
    sql("INSERT INTO s VALUES (3)");
    assertThat(rows("SELECT _rowid, id FROM s VERSION AS OF 2")).containsExactly("[0,1]", "[1,2]");
    assertThat(rows("SELECT _rowid, id FROM s")).containsExactly("[0,1]", "[1,3]");
  }

  @Test
  void vacuumKeepsRecentVersionsTaggedVersionsAndUncommittedFiles() throws IOException {
    Path data = Path.of(pathOf("t"), "data");
    Path uncommitted =
        Files.copy(data.toFile().listFiles()[0].toPath(), data.resolve("uncommitted.lance"));
    sql("ALTER TABLE t CREATE TAG first AS OF VERSION 1");

    assertThat(rows("VACUUM t")).containsExactly("[0,0]");
    assertThat(rows("VACUUM t RETAIN 168 HOURS")).containsExactly("[0,0]");
    assertRefused("VACUUM t WITH (before_verison = 3)", "VACUUM has no option 'before_verison'");
    assertRefused(
        "VACUUM t WITH (before_version = 3, error_if_tagged_old_versions = true)", "first");
    assertThat(sql("VACUUM t RETAIN 0 HOURS").first().getLong(1)).isEqualTo(1);

    assertThat(uncommitted).exists();
    assertThat(rows("SELECT * FROM t VERSION AS OF 'first'")).containsExactly("[1]");
    assertThat(rows("SELECT * FROM t")).containsExactly("[2]");
    assertRefused("SELECT * FROM t VERSION AS OF 2", "no version 2", "cleaned up");
  }
}
