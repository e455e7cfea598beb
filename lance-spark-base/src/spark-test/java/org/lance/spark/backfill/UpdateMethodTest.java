package org.lance.spark.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.SparkSuite;

/** A plain UPDATE, which writes columns in place or moves rows. */
class UpdateMethodTest extends SparkSuite {
  private void wideTable(boolean stable) {
    tableAndView(
        "t",
        "'lance.partition.columns' = 'k', enable_stable_row_ids = " + stable,
        "SELECT id, id % 2 AS k, 0L AS x, aes_encrypt(repeat('a', 500) || id, '0123456789abcdef')"
            + " AS image FROM range(4000)");
  }

  private String explain(String statement) {
    return sql("EXPLAIN " + statement).first().getString(0);
  }

  @Test
  @EverySpark
  void writesOnlyTheAssignedColumnsWhenThatIsCheaper() {
    wideTable(false);
    String update = "UPDATE t SET x = id + 1 WHERE id % 3 > 0";
    File data = new File(pathOf("t"), "data");
    long before = FileUtils.sizeOfDirectory(data);
    List<String> addresses = rows("SELECT id, _rowaddr FROM t");

    assertThat(explain(update))
        .contains("writes the columns [x] in place")
        .doesNotContainPattern("BatchScan.*image");
    sql(update);

    assertThat(FileUtils.sizeOfDirectory(data) - before).isBetween(1L, before / 20);
    assertThat(rows("SELECT id, _rowaddr FROM t")).isEqualTo(addresses);
    assertThat(rows("SELECT id, k, x, md5(image) FROM t"))
        .isEqualTo(rows("SELECT id, k, IF(id % 3 > 0, id + 1, x), md5(image) FROM plain_t"));
  }

  @Test
  void explainsWhyItMovesRows() {
    wideTable(false);

    assertThat(explain("UPDATE t SET x = 1 WHERE id = 7"))
        .contains("moves whole rows", "about 0.05%");
    assertThat(explain("UPDATE t SET k = 1"))
        .contains("moves whole rows (a partition key changes)");
    assertThat(explain("UPDATE t SET image = NULL"))
        .contains("moves whole rows (the assigned columns are");
    assertThat(explain("UPDATE t SET x = 1 WHERE id IN (SELECT id FROM range(9))"))
        .contains("subquery");
    set("spark.lance.update.mode", "columns");
    assertThat(explain("UPDATE t SET x = 1 WHERE id = 7"))
        .contains("in place (spark.lance.update.mode");
  }

  @Test
  @EverySpark
  void aStableRowKeepsItsIdAndKnowsItsVersions() {
    sql(
        "CREATE TABLE t TBLPROPERTIES (enable_stable_row_ids = true, 'b.lance.encoding' = 'blob')"
            + " AS SELECT id, 0 AS x, binary('') AS b FROM range(0, 6, 1, 2)");
    String all =
        "SELECT id, x, _rowid, _row_created_at_version, _row_last_updated_at_version FROM t";

    set("spark.lance.update.mode", "columns");
    sql("UPDATE t SET x = 1 WHERE id IN (1, 2)");
    set("spark.lance.update.mode", "rows");
    sql("UPDATE t SET x = 2 WHERE id IN (2, 4)");
    sql(
        "MERGE INTO t USING (SELECT * FROM VALUES 6, 0, 4, 5 AS (id)) n ON t.id = n.id WHEN MATCHED"
            + " AND n.id = 5 THEN DELETE WHEN MATCHED THEN UPDATE SET x = 3 WHEN NOT MATCHED THEN"
            + " INSERT (id, x, b) VALUES (n.id, 3, NULL)");

    List<String> expected =
        List.of(
            "[0,3,0,1,4]",
            "[1,1,1,1,2]",
            "[2,2,2,1,3]",
            "[3,0,3,1,1]",
            "[4,3,4,1,4]",
            "[6,3,6,4,4]");
    assertThat(rows(all)).isEqualTo(expected);
    // Lance cannot compact blobs, so Spark writes these rows again.
    assertThat(sql("OPTIMIZE t").first().getLong(1)).isOne();
    assertThat(rows(all)).isEqualTo(expected);
    assertThat(rows(all + " WHERE x > 0 ORDER BY x LIMIT 2")).isEqualTo(expected.subList(1, 3));
  }

  @Test
  void versionsAreRightInSlicesAndFetches() {
    sql(
        "CREATE TABLE t TBLPROPERTIES (enable_stable_row_ids = true, 'lance.zonemap.columns' ="
            + " 'id') AS SELECT id, 0 AS x, array(float(id)) AS v FROM range(0, 30000, 1, 1)");
    sql("DELETE FROM t WHERE id % 7 = 0");
    set("spark.lance.update.mode", "columns");
    sql("UPDATE t SET x = 4 WHERE id % 5 = 0");
    String wrong =
        "SELECT count(*), count_if(_row_last_updated_at_version <> greatest(x, 1)) FROM t WHERE ";

    assertThat(rows(wrong + "id BETWEEN 20000 AND 20069")).containsExactly("[60,0]");
    assertThat(rows(wrong + "v[0] >= 0")).containsExactly("[25714,0]");
    assertThat(
            rows(
                "SELECT match.u FROM nearest_join(TABLE(SELECT array(20010F) AS v), TABLE(SELECT v,"
                    + " _row_last_updated_at_version AS u FROM t), k => 1)"))
        .containsExactly("[4]");
  }

  @Test
  void versionsNeedStableRowIds() {
    sql("CREATE TABLE t AS SELECT 1 AS id");

    assertRefused("SELECT _row_created_at_version FROM t", "enable_stable_row_ids");
  }
}
