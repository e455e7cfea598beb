package org.lance.spark.read;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.KeyedSuite;
import org.lance.spark.testing.Results;

/** Tables that are partitioned by buckets and by periods of time. */
class TransformTest extends KeyedSuite {
  private static final String ROWS =
      "SELECT nullif(id, 5) AS id, timestamp_seconds(nullif(id, 6) * 3000 - 90000) AS ts, id AS x"
          + " FROM range(%d, %d)";
  private static final String JOIN = "SELECT * FROM a JOIN b USING (id)";

  private void createBucketed(String properties) {
    sql("CREATE TABLE a PARTITIONED BY (bucket(4, id)) " + properties + " AS " + ROWS, 0, 60);
    sql(
        "CREATE TABLE b PARTITIONED BY (bucket(4, id)) AS SELECT id, -id AS y FROM range(0, 200,"
            + " 2)");
  }

  @Test
  @EverySpark
  void joinsAndGroupsNeedNoShuffle() {
    set("spark.sql.session.timeZone", "Asia/Kathmandu");
    sql("CREATE TABLE a PARTITIONED BY (days(ts), bucket(3, id)) AS " + ROWS, 0, 60);
    sql("CREATE TABLE b PARTITIONED BY (days(ts), bucket(3, id)) AS " + ROWS, 30, 90);

    assertThat(Results.plan(assertAsShuffled("SELECT * FROM a FULL JOIN b USING (ts, id)", 0)))
        .contains("keys of (days(ts), bucket(3, id))");
    assertAsShuffled("SELECT a.x, b.x FROM a JOIN b USING (id)", 0);
    assertAsShuffled("SELECT ts, count(*) FROM a GROUP BY ts", 0);
    sql("CREATE TABLE c (id INT, d DATE) PARTITIONED BY (bucket(3, id), years(d))");
    sql(sql("SHOW CREATE TABLE c").first().getString(0).replace("lance.c", "copy"));
    assertThat(rows("SHOW TBLPROPERTIES copy"))
        .contains("[lance.partition.spec,bucket(3, id),years(d)]");
    assertThat(otherWriter("a").scan()).hasSize(60).allMatch(row -> row.size() == 3);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @EverySpark(firstCaseOnly = true)
  void bucketsLastThroughEveryChange(boolean stableIds) throws Exception {
    createBucketed("TBLPROPERTIES ('enable_stable_row_ids' = '" + stableIds + "')");
    sql("CREATE TABLE arriving AS " + ROWS, 60, 70);
    stream("arriving", "a");
    sql("UPDATE a SET id = id + 100 WHERE x < 9");
    Dataset<Row> merge =
        sql("EXPLAIN MERGE INTO a USING b ON a.id = b.id WHEN MATCHED THEN UPDATE SET x = y");
    assertThat(Results.rows(merge).get(0).replaceAll("(?s).*Join", ""))
        .contains("BatchScan")
        .doesNotContain("Exchange");
    sql(
        "MERGE INTO a USING b ON a.id = b.id WHEN MATCHED THEN UPDATE SET x = y WHEN NOT MATCHED"
            + " THEN INSERT (id, ts, x) VALUES (b.id, NULL, y)");
    sql("CREATE TEMP VIEW more AS SELECT _rowaddr, 2 * x AS z FROM a");
    sql("ALTER TABLE a ADD COLUMNS z FROM more");
    assertAsShuffled(JOIN, 0);

    sql("ALTER TABLE a RENAME COLUMN id TO key");
    sql("OPTIMIZE a");
    assertAsShuffled("SELECT * FROM a JOIN b ON key = id", 0);
    assertThat(otherWriter("a").fragmentCount()).isEqualTo(5);
    assertThat(rows("OPTIMIZE a")).containsExactly("[0,0,0,0]");
    assertRefused("ALTER TABLE a DROP COLUMN key", "partitioned by key", "lance.partition.spec");
  }

  @Test
  void anotherWritersRowsMakeTheJoinShuffleUntilOptimize() {
    createBucketed("");
    sql("CREATE TABLE patch AS SELECT 2L AS x, 198L AS id");
    sql("ALTER TABLE a CREATE INDEX by_x USING btree (x)");
    otherWriter("a").updateFrom(otherWriter("patch"), "x");
    assertThat(Results.plan(assertAsShuffled(JOIN, 2)))
        .contains("was not written by bucket(4, id)");
    assertThat(rows("SELECT x FROM a WHERE id = 198")).containsExactly("[2]");

    sql("OPTIMIZE a");
    assertAsShuffled(JOIN, 0);
    sql("ALTER TABLE a SET TBLPROPERTIES ('lance.partition.spec' = 'bucket(8, id)')");
    assertAsShuffled(JOIN, 2);
  }

  @Test
  void filtersOnTheSourceColumnPrune() {
    sql("CREATE TABLE a PARTITIONED BY (bucket(16, id), years(ts)) AS " + ROWS, 0, 400);

    for (String filter : List.of("id = 7", "id IN (7, 8) OR id IS NULL", "ts < '1970-01-01'")) {
      Dataset<Row> some = sql("SELECT x FROM a WHERE " + filter);
      assertThat(Results.rows(some))
          .isEqualTo(rows("SELECT x FROM (" + ROWS + ") WHERE " + filter, 0, 400));
      assertThat(Results.plannedRows(some)).as(filter).isBetween(1L, 80L);
    }
  }

  @Test
  @EverySpark
  void overwritesAndCommandsWorkOnPartitions() {
    sql("CREATE TABLE a PARTITIONED BY (days(ts), bucket(1, id)) AS " + ROWS, 0, 60);
    assertThat(rows("SHOW PARTITIONS a"))
        .containsExactly(
            "[ts_day=1969-12-30/id_bucket=0]",
            "[ts_day=1969-12-31/id_bucket=0]",
            "[ts_day=1969-12-31/id_bucket=null]",
            "[ts_day=1970-01-01/id_bucket=0]",
            "[ts_day=1970-01-02/id_bucket=0]",
            "[ts_day=null/id_bucket=0]");
    otherWriter("a").compact(false);

    sql("ALTER TABLE a DROP PARTITION (ts_day = '1969-12-31', id_bucket = 0)");
    set("spark.sql.sources.partitionOverwriteMode", "dynamic");
    sql("INSERT OVERWRITE a VALUES (1, timestamp '1970-01-01 23:59:59', -1)");
    assertThat(rows("SELECT x FROM a")).containsExactly("[-1]", "[0]", "[1]", "[59]", "[5]", "[6]");
  }

  @Test
  @EverySpark
  void aPathIsWrittenAndJoinedByItsBuckets() {
    for (String table : List.of("a", "b", "a")) {
      sql(ROWS, 0, 30)
          .write()
          .format("lance")
          .option("lance.partition.spec", "bucket(2, id)")
          .mode("append")
          .save(pathOf(table));
      spark.read().format("lance").load(pathOf(table)).createOrReplaceTempView(table);
    }

    assertAsShuffled(JOIN, 0);
    assertThat(otherWriter("a").fragmentCount()).isEqualTo(6);
  }

  @ParameterizedTest
  @ValueSource(strings = {"2.0", "2.1", "2.2"})
  void labelledFilesHoldEveryKindOfColumn(String format) {
    String query =
        "SELECT 0 AS gone, named_struct('a', id, 'b', array(string(id), NULL)) AS s,"
            + " array(float(id), 1F) AS v,"
            + (format.equals("2.2") ? " map(id, 'm')" : " binary(string(id))")
            + " AS other, string(id) AS name FROM range(20000)";
    sql(
        "CREATE TABLE a PARTITIONED BY (bucket(2, name)) TBLPROPERTIES ('file_format_version' ="
            + " '%s', 'v.arrow.fixed-size-list.size' = '2'%s) AS %s",
        format,
        format.equals("2.2") ? "" : ", 'other.lance.encoding' = 'blob'",
        query.replace("20000", "40"));
    sql("ALTER TABLE a DROP COLUMN gone");
    Dataset<Row> more = sql(query).drop("gone").where("s.a >= 40");
    more.write().option("max_rows_per_file", 4500).mode("append").saveAsTable("a");

    assertThat(rows("SELECT s, v, name FROM a"))
        .isEqualTo(Results.rows(sql(query).select("s", "v", "name")));
    assertThat(rows("SELECT other FROM a WHERE name IN ('7', '19999')"))
        .isEqualTo(Results.rows(sql(query).where("name IN ('7', '19999')").select("other")));
    assertThat(otherWriter("a").fragmentCount()).isEqualTo(8);
    assertAsShuffled("SELECT name FROM a WHERE s.a < 99 GROUP BY name", 0);
  }

  @Test
  void aTransformThatCannotWorkIsRefused() {
    String create = "CREATE TABLE t (d DATE, f FLOAT, b BINARY) PARTITIONED BY (%s)";
    assertRefused(create.formatted("hours(d)"), "hours takes a timestamp");
    assertRefused(create.formatted("bucket(4, f)"), "of type FLOAT", "bucket takes");
    assertRefused(create.formatted("bucket(0, d)"), "positive count");
    assertRefused(create.formatted("bucket(4, d, b)"), "Cannot partition by");
    assertRefused(create.formatted("truncate(4, b)"), "bucket, years, months, days or hours");
    assertRefused(
        create.formatted("bucket(4, d)")
            + " TBLPROPERTIES ('file_format_version' = '2.2', 'b.lance.encoding' = 'blob')",
        "cannot have a blob column");
  }
}
