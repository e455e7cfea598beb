package org.lance.spark.core.store.scan;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** Tables with so many columns that they are read from their files. */
class WideTableTest extends SparkSuite {
  private static final String FEATURES =
      IntStream.range(0, 120)
          .mapToObj(i -> "nullif(id %% %d, 1) AS `f %d`".formatted(i + 2, i))
          .collect(joining(", "));

  @ParameterizedTest
  @ValueSource(strings = {"2.1', 'enable_stable_row_ids' = 'true", "2.0"})
  @EverySpark(firstCaseOnly = true)
  void theFilesGiveTheScannersRows(String format) {
    set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    sql(
        "CREATE TABLE t TBLPROPERTIES ('file_format_version' = '%s', 'v.arrow.fixed-size-list.size'"
            + " = '2') AS SELECT id, 0 AS gone, named_struct('a', id, 'b', string(id)) AS s,"
            + " array(float(id), 1F) AS v, string(id) AS old, %s FROM range(0, 300, 1, 2)",
        format, FEATURES);
    sql("ALTER TABLE t DROP COLUMN gone");
    sql("ALTER TABLE t RENAME COLUMN old TO name");
    sql("ALTER TABLE t ADD COLUMNS (empty STRING)");
    sql("CREATE TEMP VIEW negated AS SELECT _rowaddr, -id AS `f 7` FROM t WHERE id < 100");
    sql("ALTER TABLE t UPDATE COLUMNS `f 7` FROM negated");
    sql("DELETE FROM t WHERE id BETWEEN 20 AND 29");
    Dataset<Row> table = spark.read().option("batch_size", 64).table("t");
    List<String> shown =
        List.of("id", "s", "v", "name", "empty", "`f 7`", "`f 119`", "_rowid", "_rowaddr");

    for (String filter : List.of("true", "id > 10 AND `f 3` = 2")) {
      Dataset<Row> narrow = table.where(filter).selectExpr(shown.toArray(String[]::new));
      Dataset<Row> wide = table.where(filter).selectExpr("*", "_rowid", "_rowaddr");
      List<String> expected = Results.rows(narrow);
      assertThat(Results.rows(wide.localCheckpoint().selectExpr(shown.toArray(String[]::new))))
          .isNotEmpty()
          .isEqualTo(expected);
      // Lance counts only the bytes that its scanner reads.
      assertThat(Results.bytesRead(wide)).isLessThan(Results.bytesRead(narrow));
    }
    assertThat(sql("SELECT * FROM t ORDER BY id DESC LIMIT 2").collectAsList())
        .extracting(row -> row.<String>getAs("name"))
        .containsExactly("299", "298");

    sql("ALTER TABLE t RENAME COLUMN s.a TO z");
    assertThat(sql("SELECT * FROM t WHERE id = 7").first().<Row>getAs("s").<Long>getAs("z"))
        .isEqualTo(7);
  }
}
