package org.lance.spark.backfill;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.index.IndexMethod;
import org.lance.spark.core.store.index.IndexParameters;
import org.lance.spark.core.store.index.IndexRequest;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** ADD COLUMNS and UPDATE COLUMNS from a view. */
class BackfillTest extends SparkSuite {
  private static final String NESTED =
      "array(float(id), 1F) AS v, sequence(0, int(id % 3)) AS list, named_struct('a', id, 'b',"
          + " string(id)) AS s";

  /** Static, so that a task can reach them. */
  private static final AtomicInteger CALLS = new AtomicInteger();

  private static volatile Runnable meanwhile = () -> {};

  private void view(String columns, String where) {
    sql(
        "CREATE OR REPLACE TEMP VIEW n AS SELECT _rowaddr, _fragid, "
            + columns
            + " FROM t WHERE "
            + where);
  }

  private Set<String> dataFiles() {
    return Set.of(new File(pathOf("t"), "data").list());
  }

  @EverySpark
  @ParameterizedTest
  @CsvSource({"2.1, true", "2.0, false", "2.2, false"})
  void addsAndUpdatesNestedColumnsInPlace(String format, boolean stable) {
    String columns = format.equals("2.0") ? "v, list" : "v, list, s";
    sql(
        "CREATE TABLE t PARTITIONED BY (k) TBLPROPERTIES (file_format_version = '%s',"
            + " enable_stable_row_ids = %s, 'b.lance.encoding' = 'blob') AS SELECT id, id %% 3 AS"
            + " k, binary('x') AS b, 0 AS gone FROM range(30000)",
        format, stable);
    sql("ALTER TABLE t DROP COLUMN gone");
    sql("DELETE FROM t WHERE id < 30 OR id % 7 = 0 OR id > 29900");
    sql("ALTER TABLE t SET TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '2')");
    List<String> addresses = rows("SELECT id, _rowaddr, _rowid FROM t");
    Set<String> files = dataFiles();
    long version = otherWriter("t").version();

    view(NESTED, "k < 2 AND id % 5 > 0");
    sql("ALTER TABLE t ADD COLUMNS " + columns + " FROM n");
    assertThat(otherWriter("t").version()).isEqualTo(version + 1);
    assertThat(dataFiles()).containsAll(files).hasSize(files.size() + 2);
    view(NESTED.replace("id", "-id").replace("sequence(0,", "sequence(1,"), "id % 2 = 0");
    sql("ALTER TABLE t UPDATE COLUMNS " + columns + " FROM n");

    assertThat(rows("SELECT id, " + columns + " FROM t"))
        .isEqualTo(
            rows(
                "SELECT row, "
                    + columns
                    + " FROM (SELECT id AS row FROM t) LEFT JOIN (SELECT id AS row, "
                    + NESTED
                    + " FROM t WHERE k < 2 AND id % 5 > 0 AND id % 2 = 1 UNION ALL SELECT id, "
                    + NESTED.replace("id", "-id").replace("sequence(0,", "sequence(1,")
                    + " FROM t WHERE id % 2 = 0) USING (row)"));
    assertThat(rows("SELECT id, _rowaddr, _rowid FROM t")).isEqualTo(addresses);
    assertThat(rows("SELECT string(b) FROM t WHERE id = 100")).containsExactly("[x]");
    assertThat(sql("SELECT v FROM t").schema().apply("v").metadata().json())
        .contains("fixed-size-list");
  }

  @Test
  void aLongRunOfRowsWithNoArrayIsStored() {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 150000, 1, 1)");
    view("array_repeat(int(id), 30) AS list", "id NOT BETWEEN 20000 AND 129999");

    sql("ALTER TABLE t ADD COLUMNS list FROM n");

    assertThat(rows("SELECT count(list), count_if(list[29] = id) FROM t"))
        .containsExactly("[40000,40000]");
    assertThat(dataFiles()).hasSize(2);
  }

  @Test
  void aNotNullColumnSpansDeletedRows() {
    sql("CREATE TABLE t (id INT, x INT NOT NULL)");
    sql("INSERT INTO t SELECT id, 0 FROM range(0, 5, 1, 1)");
    sql("DELETE FROM t WHERE id % 2 = 0");
    view("id * 2L AS x", "id = 3");

    sql("ALTER TABLE t UPDATE COLUMNS X FROM n");

    assertThat(rows("SELECT * FROM t")).containsExactly("[1,0]", "[3,6]");
    view("NULL AS x", "true");
    assertRefused("ALTER TABLE t UPDATE COLUMNS x FROM n", "non-nullable");
  }

  @Test
  void aMistakeChangesNothing() {
    sql("CREATE TABLE t PARTITIONED BY (k) AS SELECT id, 0 AS k, 0 AS x FROM range(10)");
    sql("INSERT INTO t VALUES (10, 0, 0)");
    sql("CREATE TABLE old AS SELECT _rowaddr AS a, 1 AS x FROM t");
    sql("OPTIMIZE t");
    Set<String> files = dataFiles();
    long version = otherWriter("t").version();
    Map.of(
            "SELECT _rowaddr, x FROM t UNION ALL SELECT max(_rowaddr), 0 FROM t", "two values",
            "SELECT _rowaddr + 1 AS _rowaddr, x FROM t", "has no row with _rowaddr",
            "SELECT -5L AS _rowaddr, 1 AS x", "has no row with _rowaddr -5",
            "SELECT a AS _rowaddr, x FROM old", "has moved the row",
            "SELECT bigint(NULL) AS _rowaddr, 1 AS x", "NULL _rowaddr",
            "SELECT x FROM t", "needs a BIGINT column _rowaddr",
            "SELECT _rowaddr FROM t", "no column x in n")
        .forEach(
            (query, error) -> {
              sql("CREATE OR REPLACE TEMP VIEW n AS " + query);
              assertRefused("ALTER TABLE t UPDATE COLUMNS x FROM n", error);
            });
    view("k, x", "true");
    assertRefused("ALTER TABLE t UPDATE COLUMNS k FROM n", "partitioned by k");
    assertRefused("ALTER TABLE t ADD COLUMNS x FROM n", "has a column x already");

    assertThat(otherWriter("t").version()).isEqualTo(version);
    assertThat(dataFiles()).isEqualTo(files);
  }

  @Test
  void aSavedAddressOfADeletedRowIsPassedOver() {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 4, 1, 2)");
    sql("CREATE TABLE saved AS SELECT _rowaddr AS a, id AS x FROM t");
    sql("DELETE FROM t WHERE id < 3");
    sql("CREATE TEMP VIEW n AS SELECT a AS _rowaddr, x FROM saved");

    sql("ALTER TABLE t ADD COLUMNS x FROM n");

    assertThat(rows("SELECT * FROM t")).containsExactly("[3,3]");
  }

  /** Fills x with 10 times the id, while another statement runs after the first row. */
  private void fillDuring(String verb, String other) {
    SparkSession session = spark;
    CALLS.set(0);
    meanwhile =
        () ->
            CompletableFuture.runAsync(
                    () -> {
                      SparkSession.setActiveSession(session);
                      session.sql(other);
                    },
                    task -> new Thread(task).start())
                .join();
    spark
        .udf()
        .register(
            "model",
            (UDF1<Long, Long>)
                id -> {
                  if (CALLS.getAndIncrement() == 0) {
                    meanwhile.run();
                  }
                  return 10 * id;
                },
            DataTypes.LongType);
    sql(
        "CREATE OR REPLACE TEMP VIEW n AS SELECT /*+ COALESCE(1) */ _rowaddr, model(id) AS x FROM"
            + " t");
    sql("ALTER TABLE t " + verb + " COLUMNS x FROM n");
  }

  @Test
  void anAppendOrADeleteMeanwhileCostsNoRecomputation() {
    sql(
        "CREATE TABLE t TBLPROPERTIES (enable_stable_row_ids = true) AS SELECT id FROM range(0, 6,"
            + " 1, 2)");

    fillDuring("ADD", "INSERT INTO t VALUES (6)");
    assertThat(CALLS).hasValue(6);
    assertThat(rows("SELECT * FROM t WHERE id > 4")).containsExactly("[5,50]", "[6,null]");
    fillDuring("UPDATE", "DELETE FROM t WHERE id < 4");

    assertThat(CALLS).hasValue(7);
    assertThat(rows("SELECT *, _row_last_updated_at_version FROM t"))
        .containsExactly("[4,40,5]", "[5,50,5]", "[6,60,5]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "UPDATE t SET id = 9, x = 1 WHERE id = 1",
        "UPDATE t SET x = 1",
        "OPTIMIZE t",
        "INSERT OVERWRITE t VALUES (1, 1)",
        "ALTER TABLE t RENAME COLUMN id TO other"
      })
  void anyOtherRaceIsAConflict(String other) {
    sql("CREATE TABLE t AS SELECT id, 0L AS x FROM range(0, 6, 1, 2)");

    assertFails(() -> fillDuring("UPDATE", other), "Another writer has");

    assertThat(rows("SELECT * FROM t WHERE x > 1")).isEmpty();
  }

  @Test
  void anIndexThatWasBuiltBeforeDoesNotClaimTheNewValues() {
    sql("CREATE TABLE t AS SELECT id, 0L AS x FROM range(0, 6, 1, 2)");
    try (Snapshot before = Snapshot.latest(TableLocation.ofLanceUri(pathOf("t"), Map.of()))) {
      view("7 AS x", "id = 0");
      sql("ALTER TABLE t UPDATE COLUMNS x FROM n");
      new SparkJobs(spark)
          .indexBuilder()
          .run(
              new IndexRequest(
                  "i", ColumnPath.of("x"), new IndexParameters.Plain(IndexMethod.BITMAP)),
              before);
    }

    assertThat(rows("SELECT id FROM t WHERE x = 7")).containsExactly("[0]");
    assertThat(rows("SHOW INDEXES FROM t")).containsExactly("[i,[x],bitmap,1,3,1,3]");
  }

  @ParameterizedTest
  @CsvSource({
    "false, columns, id < 900",
    "true, columns, id < 900",
    "true, columns, true",
    "true, rows, id < 900"
  })
  void noIndexAnswersWithAnOldValue(boolean stable, String mode, String where) {
    set("spark.lance.update.mode", mode);
    String values =
        "%1$s AS n, %1$s AS z, string(%1$s %% 10) AS c, concat('w', %1$s) AS body,"
            + " array(string(%1$s)) AS tags, array(float(%1$s), 0F) AS v";
    sql(
        "CREATE TABLE t TBLPROPERTIES (enable_stable_row_ids = %s, 'v.arrow.fixed-size-list.size' ="
            + " '2') AS SELECT id, %s FROM range(0, 3000, 1, 3)",
        stable, values.formatted("id"));
    Map<String, String> indexes =
        Map.of(
            "n",
            "btree",
            "z",
            "zonemap",
            "c",
            "bitmap",
            "body",
            "fts",
            "tags",
            "label_list",
            "v",
            "ivf_flat");
    indexes.forEach(
        (column, method) ->
            sql("ALTER TABLE t CREATE INDEX by_%s USING %s (%1$s)", column, method));

    sql(
        "UPDATE t SET n = id + 5001, z = id + 5001, c = string((id + 5001) % 10), body ="
            + " concat('w', id + 5001), tags = array(string(id + 5001)), v = array(id + 5001, 0)"
            + " WHERE "
            + where);

    for (int round = 0; round < 2; round++) {
      assertThat(
              rows(
                  Stream.of(
                              "n IN (7, 5009)",
                              "z IN (7, 5009)",
                              "c = '9' AND id IN (8, 9)",
                              "lance_match(body, 'w7 w5009')",
                              "array_contains(tags, '7') OR array_contains(tags, '5009')")
                          .map(filter -> "SELECT id FROM t WHERE " + filter)
                          .collect(joining(" UNION ALL "))
                      + " UNION ALL SELECT id FROM SEARCH('t', 'w7 w5009', 9)"))
          .isEqualTo(Collections.nCopies(6, "[8]"));
      for (String strategy : List.of("batched", "probe")) {
        assertThat(
                rows(
                    "SELECT match.id FROM nearest_join(TABLE(SELECT array(x, 0F) AS v FROM VALUES"
                        + " 7F, 5009F AS (x)), TABLE(t), k => 1, nprobes => 99, strategy => '%s')",
                    strategy))
            .containsExactlyInAnyOrder(where.equals("true") ? "[0]" : "[900]", "[8]");
      }
      indexes.keySet().forEach(column -> sql("ALTER TABLE t OPTIMIZE INDEX by_" + column));
    }
    assertThat(rows("SHOW INDEXES FROM t"))
        .hasSize(6)
        .allMatch(index -> index.endsWith(",3000,0,0]"));
    assertThat(Results.plannedRows(sql("SELECT * FROM t WHERE z = 7"))).isLessThanOrEqualTo(1000);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "array(float(id), 0F)",
        "IF(id > 1500 AND id % 9 > 0, NULL, array(float(id), 0F))"
      })
  void entriesForARewrittenFragmentThatHasGoneAreNotFound(String vector) {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '2') AS SELECT id,"
            + " concat('word w', id) AS body, "
            + vector
            + " AS v FROM range(0, 3000, 1, 3)");
    sql("ALTER TABLE t CREATE INDEX by_v USING ivf_flat (v)");
    sql("ALTER TABLE t CREATE INDEX by_body USING fts (body)");
    view("'other' AS body, v", "id = 0");
    sql("ALTER TABLE t UPDATE COLUMNS body, v FROM n");

    sql("DELETE FROM t WHERE id < 1000");

    assertThat(rows("SELECT id FROM SEARCH('t', 'w7 w1007', 5)")).containsExactly("[1007]");
    assertThat(rows("SELECT id FROM t WHERE lance_match(body, 'w7 w1007')"))
        .containsExactly("[1007]");
    assertThat(rows("SELECT id FROM VECTOR_SEARCH('t', array(7, 0), 1, nprobes => 99)"))
        .containsExactly("[1000]");
    for (String strategy : List.of("batched", "probe")) {
      assertThat(
              rows(
                  "SELECT match.id FROM nearest_join(TABLE(SELECT array(7F, 0F) AS v), TABLE(t), k"
                      + " => 1, nprobes => 99, strategy => '%s')",
                  strategy))
          .containsExactly("[1000]");
    }
  }
}
