package org.lance.spark.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

class SessionCatalogTest extends SparkSuite {
  @BeforeEach
  void useSparksCatalog() {
    set("spark.sql.catalog.spark_catalog", "org.lance.spark.LanceNamespaceSparkSessionCatalog");
    set("spark.sql.defaultCatalog", "spark_catalog");
    sql("CREATE DATABASE mixed LOCATION '%s'", folder);
    sql("USE mixed");
  }

  @AfterEach
  void dropDatabase() {
    sql("DROP DATABASE mixed CASCADE");
  }

  @Test
  @EverySpark
  void lanceTablesStandBesideParquetTablesAndViews() {
    sql("CREATE TABLE p USING parquet AS SELECT id, id % 2 AS k FROM range(4)");
    sql("CREATE TABLE t USING lance PARTITIONED BY (k) AS SELECT * FROM p");
    sql("CREATE VIEW v AS SELECT id FROM t JOIN p USING (id)");
    sql("DELETE FROM t WHERE id = 0");
    sql("ALTER TABLE t CREATE BRANCH dev");
    sql("ALTER TABLE t ADD COLUMN s STRING DEFAULT 'x'");
    sql("INSERT INTO t.branch_dev VALUES (9, 1)");

    assertThat(rows("SELECT * FROM v")).containsExactly("[1]", "[2]", "[3]");
    assertThat(rows("SELECT * FROM t WHERE k = 0")).containsExactly("[2,0,x]");
    assertThat(rows("SELECT * FROM t VERSION AS OF 1")).hasSize(4);
    assertThat(rows("SELECT max(id) FROM mixed.t.branch_dev")).containsExactly("[9]");
    assertThat(Results.plan(spark.table("p"))).contains("FileScan parquet");
    assertRefused("ALTER TABLE t RENAME TO u", "branches");
    sql("ALTER TABLE t DROP BRANCH dev");
    sql("ALTER TABLE t RENAME TO u");
    sql("CREATE OR REPLACE TABLE u USING lance AS SELECT sum(id) AS total FROM u");
    assertThat(rows("SELECT * FROM u")).containsExactly("[6]");
    sql("DROP TABLE u");
    assertThat(folder.toFile().list()).containsExactly("p");
  }

  @Test
  @EverySpark
  void aFailedStatementLeavesNoNameAndALocationOutlivesItsName() {
    assertRefused(
        "CREATE TABLE t USING lance AS SELECT int(raise_error('no')) AS id FROM range(1)", "no");
    spark.range(3).write().format("lance").saveAsTable("t");
    spark.range(2).write().format("lance").mode("append").saveAsTable("t");
    sql("CREATE TABLE same USING lance LOCATION '%s/t'", folder);
    assertThat(rows("SELECT * FROM same")).hasSize(5);

    sql("DROP TABLE same");

    assertThat(rows("SELECT * FROM t")).hasSize(5);
    assertThat(rows("SHOW TABLES")).containsExactly("[mixed,t,false]");
  }

  @Test
  @EverySpark
  void pathsAreLocationsAndNoFileGoesUnasked() {
    String path = folder.resolve("outside").toString();
    for (int rows = 1; rows <= 2; rows++) {
      spark
          .range(rows)
          .write()
          .format("lance")
          .option("path", path)
          .mode("overwrite")
          .saveAsTable("e");
    }
    assertThat(spark.catalog().createTable("same", path, "lance").count()).isEqualTo(2);

    sql("CREATE TABLE t USING lance AS SELECT 1 AS id");
    sql("CREATE TABLE p (id INT) USING parquet");
    assertRefused("CREATE TABLE copy LIKE p USING lance", "LIMIT 0");
    set("spark.sql.catalog.spark_catalog.purge_on_drop", false);
    assertRefused("DROP TABLE t", "purge_on_drop", "PURGE");
    sql("DROP TABLE t PURGE");
    assertThat(folder.toFile().list()).containsExactlyInAnyOrder("outside", "p");
  }
}
