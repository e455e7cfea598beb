package org.lance.spark.read;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.KeyedSuite;
import org.lance.spark.testing.Results;

/** Tables with {@code lance.sort.columns}. */
class SortOrderTest extends KeyedSuite {
  private static final String ROWS =
      "SELECT nullif(pmod(hash(id), 30000), 5) AS id, named_struct('n', id, 'a', array(string(id)))"
          + " AS s FROM range(%d, %d)";
  private static final String JOIN = "SELECT a.*, b.s.n FROM a JOIN b USING (id)";

  private void create(String table, String more, int rows) {
    sql(
        "CREATE TABLE %s PARTITIONED BY (bucket(2, id)) TBLPROPERTIES ('lance.sort.columns' ="
            + " 'id'%s) AS %s",
        table, more, ROWS.formatted(0, rows));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @EverySpark(firstCaseOnly = true)
  void aMergeJoinNeedsNeitherShuffleNorSort(boolean stableIds) {
    create("a", ", 'enable_stable_row_ids' = '" + stableIds + "'", 20000);
    create("b", "", 3000);
    assertThat(sorts(assertAsShuffled(JOIN, 0))).isZero();

    sql("INSERT INTO a " + ROWS, 20000, 40000);
    sql(
        "MERGE INTO a USING (SELECT 70 * id AS n FROM range(600)) v ON s.n = v.n WHEN MATCHED THEN"
            + " UPDATE SET id = 29999 - id WHEN NOT MATCHED THEN INSERT (id, s) VALUES (v.n DIV 2,"
            + " NULL)");
    Dataset<Row> merged = assertAsShuffled(JOIN + " WHERE id < 25000", 0);
    assertThat(sorts(merged)).isZero();
    assertThat(Results.plan(merged)).contains("order: (id)");
    assertThat(otherWriter("a").fragmentCount()).isLessThan(13);
  }

  @Test
  void anOrderIsReportedOnlyWhereItIsProved() {
    create("a", "", 500);
    create("b", "", 500);
    sql("ALTER TABLE a SET TBLPROPERTIES ('lance.sort.columns' = 'id DESC')");
    sql("INSERT INTO a " + ROWS, 0, 500);
    sql("ALTER TABLE a SET TBLPROPERTIES ('lance.sort.columns' = 'id')");

    Dataset<Row> unproved = assertAsShuffled(JOIN, 0);
    assertThat(sorts(unproved)).isOne();
    assertThat(Results.plan(unproved)).contains("was not written in order of id");
    sql("OPTIMIZE a");
    assertThat(sorts(assertAsShuffled(JOIN, 0))).isZero();
  }

  @Test
  void newValuesInPlaceEndTheOrder() {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('lance.sort.columns' = 'k, x') AS SELECT id % 2 AS k, id AS"
            + " x FROM range(0, 6, 1, 1)");
    String sorted = "SELECT * FROM t SORT BY k, x";
    assertThat(sorts(sql(sorted))).isZero();
    sql("CREATE TEMP VIEW negated AS SELECT _rowaddr, -x AS x FROM t");
    sql("ALTER TABLE t UPDATE COLUMNS x FROM negated");

    assertThat(sql(sorted).collectAsList())
        .hasToString("[[0,-4], [0,-2], [0,0], [1,-5], [1,-3], [1,-1]]");
    assertThat(Results.plan(sql(sorted))).contains("order: (k)");
  }

  @Test
  void aStreamThatIsCastAfterItsSortIsStillInOrder() throws Exception {
    sql("CREATE TABLE arriving AS SELECT id AS name FROM range(8, 12, 1, 1)");
    sql("CREATE TABLE t (name STRING) TBLPROPERTIES ('lance.sort.columns' = 'name')");
    stream("arriving", "t");

    assertThat(rows("SELECT collect_list(name) FROM t GROUP BY _fragid"))
        .containsExactly("[[10, 11]]", "[[8, 9]]");
  }

  @Test
  @EverySpark
  void optimizeSortsAcrossFragmentsSoThatZonesPrune() {
    sql(
        "CREATE TABLE t AS SELECT nullif(pmod(hash(id), 90000), 5) AS k FROM range(0, 90000, 1,"
            + " 9)");
    assertRefused("OPTIMIZE t WITH (sort = true)", "lance.sort.columns");
    sql("ALTER TABLE t SET TBLPROPERTIES ('lance.sort.columns' = 'K desc nulls first')");
    String range = "SELECT k FROM t WHERE k BETWEEN 40000 AND 40010";
    List<String> expected = rows(range);
    String optimize = "OPTIMIZE t WITH (sort = true, target_rows_per_fragment = 40000)";
    sql(optimize);

    assertThat(rows(range)).isEqualTo(expected);
    assertThat(Results.plannedRows(sql(range))).isLessThanOrEqualTo(2 * 8192);
    assertThat(rows(optimize)).containsExactly("[0,0,0,0]");
  }

  @Test
  void thePropertyFollowsItsColumnsAndRefusesOthers() {
    sql(
        "CREATE TABLE t (a INT, b INT, c INT, d ARRAY<INT>) TBLPROPERTIES ('lance.sort.columns' ="
            + " 'a DESC, b, c')");
    sql("ALTER TABLE t RENAME COLUMN a TO z");
    sql("ALTER TABLE t DROP COLUMN b");

    assertThat(rows("SHOW TBLPROPERTIES t ('lance.sort.columns')"))
        .containsExactly("[lance.sort.columns,z DESC]");
    assertRefused("ALTER TABLE t SET TBLPROPERTIES ('lance.sort.columns' = 'd')", "no nested type");
    assertRefused(
        "ALTER TABLE t SET TBLPROPERTIES ('lance.sort.columns' = 'c DOWN')", "no column c DOWN");
    assertRefused(
        "ALTER TABLE t SET TBLPROPERTIES ('lance.sort.column' = 'c')", "Write lance.sort.columns");
    List<String> many = IntStream.range(0, 13).mapToObj(i -> "c" + i).toList();
    assertRefused(
        "CREATE TABLE u (%s INT) TBLPROPERTIES ('lance.sort.columns' = '%s')"
            .formatted(String.join(" INT, ", many), String.join(",", many)),
        "at most 12");
  }
}
