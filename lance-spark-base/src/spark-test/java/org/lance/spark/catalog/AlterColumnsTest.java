package org.lance.spark.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

class AlterColumnsTest extends SparkSuite {
  @EverySpark
  @Test
  void addingDroppingAndRenamingColumnsRewritesNoFile() {
    sql("CREATE TABLE t (id INT NOT NULL, a INT, s STRUCT<x: INT, `y z`: INT>)");
    sql("INSERT INTO t VALUES (1, 10, struct(5, 6)), (2, 20, NULL)");
    sql("CACHE TABLE t");
    File data = new File(pathOf("t"), "data");
    String[] files = data.list();

    sql("ALTER TABLE t DROP COLUMN a");
    sql(
        "ALTER TABLE t SET TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '2', 'b.lance.encoding'"
            + " = 'blob')");
    sql(
        "ALTER TABLE t ADD COLUMNS (a INT COMMENT 'again', v ARRAY<FLOAT>, b BINARY, n STRUCT<q:"
            + " ARRAY<INT>>)");
    sql("ALTER TABLE t RENAME COLUMN s.`y z` TO w");
    sql("ALTER TABLE t DROP COLUMNS IF EXISTS (S.x, nope)");
    sql("ALTER TABLE t RENAME COLUMN ID TO `the key`");
    sql("ALTER TABLE t ALTER COLUMN `the key` DROP NOT NULL");
    sql("ALTER TABLE t ALTER COLUMN s COMMENT 'nested'");
    assertThat(data.list()).containsExactlyInAnyOrder(files);
    sql("INSERT INTO t VALUES (NULL, struct(7), 30, array(1F, 2F), X'ab', struct(array(8)))");
    sql("UPDATE t SET a = 11 WHERE `the key` = 1");

    assertThat(rows("SELECT * FROM t"))
        .containsExactly(
            "[1,[6],11,null,null,null]",
            "[2,null,null,null,null,null]",
            "[null,[7],30,[1.0, 2.0],0xab,[[8]]]");
    assertThat(rows("SELECT n.q, b FROM t WHERE a IS NULL")).containsExactly("[null,null]");
    assertThat(rows("DESCRIBE t")).contains("[s,struct<w:int>,nested]", "[a,int,again]");
    assertThat(rows("SELECT a, s.x FROM t VERSION AS OF 2")).containsExactly("[10,5]", "[20,null]");
    assertRefused("UPDATE t SET v = array(1F)", "takes 2 elements");
  }

  @EverySpark
  @Test
  void aColumnThatIsAddedAgainIsNotServedFromTheCache() {
    sql("CREATE TABLE t AS SELECT 1 AS id, nullif(2, 3) AS a");
    sql("CACHE TABLE t");
    sql("ALTER TABLE t DROP COLUMN a");
    sql("ALTER TABLE t ADD COLUMN a INT");
    assertThat(rows("SELECT * FROM t")).containsExactly("[1,null]");
  }

  @Test
  void rowsThatWereCachedDoNotReturnWithTheirColumns() {
    sql("CREATE TABLE t (id INT NOT NULL)");
    sql("INSERT INTO t VALUES (1)");
    sql("CACHE TABLE t");
    sql("ALTER TABLE t ADD COLUMN b INT");
    sql("INSERT INTO t VALUES (3, 4)");
    sql("DELETE FROM t WHERE id = 1");
    sql("ALTER TABLE t DROP COLUMN b");
    assertThat(rows("SELECT * FROM t")).containsExactly("[3]");

    sql("CACHE TABLE t");
    sql("ALTER TABLE t ALTER COLUMN id DROP NOT NULL");
    sql("INSERT INTO t VALUES (NULL)");
    assertThat(rows("SELECT * FROM t")).containsExactly("[3]", "[null]");
  }

  @Test
  void propertiesAndIndexesFollowRenamedAndDroppedColumns() {
    sql(
        "CREATE TABLE t PARTITIONED BY (k) TBLPROPERTIES ('lance.zonemap.columns' = 's.x,id',"
            + " 'v.arrow.fixed-size-list.size' = '1') AS SELECT id, id AS k, named_struct('x', id)"
            + " AS s, array(1F) AS v FROM range(3)");
    assertRefused("ALTER TABLE t DROP COLUMN k", "partitioned by k");
    sql("ALTER TABLE t RENAME COLUMN k TO key");
    sql("ALTER TABLE t RENAME COLUMN s TO r");
    sql("ALTER TABLE t RENAME COLUMN v TO w");
    sql("ALTER TABLE t DROP COLUMN id");

    assertThat(rows("SHOW TBLPROPERTIES t"))
        .containsExactly(
            "[lance.partition.columns,key]",
            "[lance.zonemap.columns,r.x]",
            "[w.arrow.fixed-size-list.size,1]");
    assertThat(Results.plan(sql("SELECT key FROM t WHERE r.x = 1")))
        .contains("planned: 1 of 3", "1 keys of (key)");
  }

  @Test
  void unsupportedColumnChangesAreRefused() {
    sql(
        "CREATE TABLE t AS SELECT 1 AS id, named_struct('x', 1) AS s, array(named_struct('a', 1,"
            + " 'b', 2)) AS l");
    sql("ALTER TABLE t ADD COLUMN late INT");
    Map.of(
            "ALTER COLUMN id TYPE DOUBLE",
            "CREATE OR REPLACE",
            "ALTER COLUMN s FIRST",
            "CREATE OR REPLACE",
            "ADD COLUMN n INT FIRST",
            "comes last",
            "ADD COLUMN n INT NOT NULL",
            "may be NULL",
            "ADD COLUMN s.y INT",
            "top-level",
            "ADD COLUMN m MAP<INT, INT>",
            "holds a MAP",
            "DROP COLUMN s.x",
            "empty struct",
            "DROP COLUMN l.element.a",
            "inside an ARRAY",
            "DROP COLUMNS (id, s, l)",
            "left with no file",
            "RENAME COLUMN id TO _rowid",
            "cannot store a column named")
        .forEach((change, message) -> assertRefused("ALTER TABLE t " + change, message));
    assertRefused("ALTER TABLE t ADD COLUMN `*` INT", "cannot store a column named");
    assertThat(otherWriter("t").version()).isEqualTo(2);
  }
}
