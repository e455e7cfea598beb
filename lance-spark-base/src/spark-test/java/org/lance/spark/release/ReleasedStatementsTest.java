package org.lance.spark.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;

/** The released statements, with their options and result columns, and the metadata columns. */
class ReleasedStatementsTest extends ReleasedNamesSuite {
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          zonemap,     id, rows_per_zone=8
          btree,       id, zone_size=8
          ivf_flat,    v,  num_partitions=2
          ivf_pq,      v,  num_partitions=2 num_sub_vectors=2 num_bits=4
          ivf_sq,      v,  num_partitions=2 num_bits=8
          ivf_rq,      v,  num_partitions=2 num_bits=1
          ivf_hnsw_sq, v,  num_partitions=2 num_bits=8 m=8 ef_construction=20
          ivf_hnsw_pq, v,  num_partitions=2 num_sub_vectors=2 num_bits=4 m=8 ef_construction=20
          """)
  void indexMethodsAndTheirOptions(String method, String column, String options) {
    createDocs();
    Consumer<Map<String, String>> create =
        with("ALTER TABLE docs CREATE INDEX i USING %s (%s)".formatted(method, column));
    if (column.equals("v")) {
      assertHonoured(create, (options + " metric=l2|cosine|dot").split(" "));
      assertHonoured(create, (options + " metric_type=l2").split(" "));
    } else {
      assertHonoured(create, options.split(" "));
    }
    assertThat(Results.rows(sql("SHOW INDEXES FROM docs").select("index_type")))
        .containsExactly("[" + method + "]");
  }

  @EverySpark
  @Test
  void indexStatements() {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 5, 1, 2)");
    assertResult(
        sql("ALTER TABLE t CREATE INDEX i USING bitmap (id)"),
        "fragments_indexed BIGINT, index_name STRING",
        "[2,i]");
    sql("INSERT INTO t SELECT id FROM range(0, 3, 1, 1)");
    String columns =
        "name STRING, fields ARRAY<STRING>, index_type STRING, num_indexed_fragments BIGINT,"
            + " num_indexed_rows BIGINT, num_unindexed_fragments BIGINT, num_unindexed_rows BIGINT";
    assertResult(sql("SHOW INDEXES FROM t"), columns, "[i,[id],bitmap,2,5,1,3]");
    sql("ALTER TABLE t OPTIMIZE INDEX i");
    assertResult(sql("SHOW INDEXES IN t"), columns, "[i,[id],bitmap,3,8,0,0]");
    sql("ALTER TABLE t DROP INDEX i");
    assertResult(sql("SHOW INDEXES FROM t"), columns);
  }

  @EverySpark
  @Test
  void optimize() {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 4, 1, 2)");
    assertResult(
        sql("OPTIMIZE t"),
        "fragments_removed BIGINT, fragments_added BIGINT, files_removed BIGINT, files_added"
            + " BIGINT",
        "[2,1,2,1]");
    assertHonoured(
        with("OPTIMIZE t"),
        "target_rows_per_fragment=100",
        "materialize_deletions=true|false",
        "materialize_deletions_threshold=0.5",
        "max_rows_per_group=10",
        "max_bytes_per_file=1000000");
  }

  @EverySpark
  @Test
  void vacuum() {
    createTwoVersions();
    String columns = "bytes_removed BIGINT, old_versions BIGINT";
    assertResult(sql("VACUUM t"), columns, "[0,0]");
    assertResult(sql("VACUUM t RETAIN 1 HOURS"), columns, "[0,0]");
    assertThat(sql("VACUUM t RETAIN 0 HOURS").first().<Long>getAs("old_versions")).isOne();
    assertHonoured(
        with("VACUUM t"),
        "before_version=2",
        "before_timestamp_millis=1000",
        "delete_unverified=true|false",
        "error_if_tagged_old_versions=true|false");
  }

  @EverySpark
  @Test
  void tags() {
    createTwoVersions();
    sql("ALTER TABLE t CREATE TAG a");
    sql("ALTER TABLE t CREATE TAG `b-1.0` AS OF VERSION 1");
    sql("ALTER TABLE t CREATE TAG IF NOT EXISTS a AS OF VERSION 1");
    sql("ALTER TABLE t CREATE TAG IF NOT EXISTS c");
    String columns = "name STRING, version BIGINT";
    assertResult(firstColumns(2, sql("SHOW TAGS FROM t")), columns, "[a,2]", "[b-1.0,1]", "[c,2]");
    sql("ALTER TABLE t DROP TAG a");
    sql("ALTER TABLE t DROP TAG IF EXISTS a");
    sql("ALTER TABLE t DROP TAG IF EXISTS c");
    assertResult(firstColumns(2, sql("SHOW TAGS IN t")), columns, "[b-1.0,1]");
  }

  @EverySpark
  @Test
  void versionsAndRestore() {
    createTwoVersions();
    sql("ALTER TABLE t CREATE TAG one AS OF VERSION 1");
    Dataset<Row> versions = sql("SHOW VERSIONS FROM t");
    assertColumns(
        versions, "version BIGINT, committed_at TIMESTAMP, num_rows BIGINT, num_fragments BIGINT");
    assertThat(Results.rows(sql("SHOW VERSIONS IN t").select("version", "num_rows")))
        .containsExactly("[1,1]", "[2,2]");
    String then =
        versions.where("version = 1").selectExpr("string(committed_at)").first().getString(0);
    int latest = 2;
    for (String asOf :
        List.of("VERSION AS OF 1", "VERSION AS OF 'one'", "TIMESTAMP AS OF '" + then + "'")) {
      assertThat(rows("SELECT * FROM t " + asOf)).containsExactly("[1]");
      assertResult(
          sql("RESTORE TABLE t TO " + asOf),
          "restored_version BIGINT, new_version BIGINT",
          "[1," + ++latest + "]");
    }
  }

  @Test
  void sparksStatementsThatChangeRows() {
    sql("CREATE TABLE t (id INT, p STRING) USING lance PARTITIONED BY (p)");
    sql("INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'a'), (4, 'a'), (5, 'b')");
    sql("INSERT OVERWRITE t PARTITION (p = 'b') VALUES (6)");
    sql("DELETE FROM t WHERE id = 1");
    sql("UPDATE t SET id = 20 WHERE id = 2");
    sql(
        """
        MERGE INTO t USING (VALUES (3, 'c'), (7, 'c') AS s (id, p)) s ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT *
        WHEN NOT MATCHED BY SOURCE AND t.id = 4 THEN DELETE
        """);
    assertThat(rows("SELECT * FROM t")).containsExactly("[20,a]", "[3,c]", "[6,b]", "[7,c]");
    sql("TRUNCATE TABLE t");
    assertThat(rows("SELECT * FROM t")).isEmpty();
  }

  @Test
  void sparksStatementsThatChangeTables() {
    sql("CREATE NAMESPACE db");
    sql("CREATE TABLE db.t (id INT NOT NULL, a INT, b INT) TBLPROPERTIES ('old' = '1')");
    for (String change :
        List.of(
            "ADD COLUMNS (c STRING)",
            "DROP COLUMNS (a)",
            "RENAME COLUMN b TO d",
            "ALTER COLUMN d COMMENT 'why'",
            "ALTER COLUMN id DROP NOT NULL",
            "SET TBLPROPERTIES ('new' = '2')",
            "UNSET TBLPROPERTIES ('old')")) {
      sql("ALTER TABLE db.t " + change);
    }
    assertThat(rows("DESCRIBE db.t"))
        .containsExactly("[c,string,null]", "[d,int,why]", "[id,int,null]");
    assertThat(spark.table("db.t").schema().apply("id").nullable()).isTrue();
    assertThat(rows("SHOW TBLPROPERTIES db.t")).contains("[new,2]").doesNotContain("[old,1]");
    sql("CREATE OR REPLACE TABLE db.t AS SELECT 'x' AS s");
    assertThat(rows("SELECT * FROM db.t")).containsExactly("[x]");
    sql("DROP TABLE db.t");
    assertThat(rows("SHOW TABLES IN db")).isEmpty();
    sql("DROP NAMESPACE db");
    assertThat(rows("SHOW NAMESPACES")).isEmpty();
  }

  @Test
  void metadataColumns() {
    sql("CREATE TABLE t TBLPROPERTIES ('b.lance.encoding' = 'blob') AS SELECT X'01' AS b");
    sql("INSERT INTO t VALUES (X'010203')");
    assertResult(
        sql(
            "SELECT _rowid, _rowaddr, _fragid, b__blob_size, b__blob_pos FROM lance.`%s`",
            pathOf("t")),
        "_rowid BIGINT, _rowaddr BIGINT, _fragid INT, b__blob_size BIGINT, b__blob_pos BIGINT",
        "[0,0,0,1,0]",
        "[4294967296,4294967296,1,3,0]");
  }

  @Test
  void theColumnsOfANearestJoin() {
    sql("CREATE TABLE t AS SELECT array(3F, 4F) AS v");
    assertResult(
        LanceKnn.kNearestJoin(sql("SELECT array(0F, 0F) AS q"), spark.table("t"))
            .on("q", "v")
            .join(),
        "q ARRAY<FLOAT>, v ARRAY<FLOAT>, score FLOAT",
        "[[0.0, 0.0],[3.0, 4.0],5.0]");
  }

  private void createTwoVersions() {
    sql("CREATE TABLE t AS SELECT 1 AS id");
    sql("INSERT INTO t VALUES (2)");
  }

  private Consumer<Map<String, String>> with(String statement) {
    return options -> sql(statement + " WITH" + clause(options, ""));
  }

  /** A later release may add columns after those that it has promised. */
  private static Dataset<Row> firstColumns(int count, Dataset<Row> result) {
    return result.selectExpr(Arrays.copyOf(result.columns(), count));
  }

  private static void assertResult(Dataset<Row> result, String columns, String... rows) {
    assertColumns(result, columns);
    assertThat(Results.rows(result)).containsExactly(rows);
  }

  private static void assertColumns(Dataset<Row> result, String columns) {
    assertThat(result.schema().catalogString())
        .isEqualTo(StructType.fromDDL(columns).catalogString());
  }
}
