package org.lance.spark.core.store.scan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** Columns of several pages, whose rows Lance cannot decode in one batch. */
class PageSeamsTest extends SparkSuite {
  private static final String MANY = "array_repeat(xxhash64(id), 128)";
  private static final String LISTS_OF_LISTS = "array(" + MANY + ", array(id))";
  private static final String LATE_NULL_STRUCTS =
      "IF(id > 17000 AND id % 9 = 0, NULL, named_struct('l', " + MANY + ", 'n', id))";
  private static final String NULL_ELEMENTS_THEN_SPARSE =
      "IF(id < 8192, array_repeat(IF(id % 9 = 0, NULL, xxhash64(id)), 128), IF(id % 500 = 0,"
          + " array(id), NULL))";
  private static final String CHECKSUM = "SELECT count(*), sum(hash(id, c, isnull(c))) FROM $t";

  static Stream<Arguments> shapes() {
    return Stream.of(
        Arguments.of(LISTS_OF_LISTS, "2.1", false),
        Arguments.of(LISTS_OF_LISTS, "2.2", true),
        Arguments.of(
            "array(map_from_arrays(sequence(id, id + 127), " + MANY + "), map(id, id))",
            "2.2",
            false),
        Arguments.of("array(array_repeat(7L, 128), array(7L))", "2.2", false),
        Arguments.of(LATE_NULL_STRUCTS, "2.1", false),
        Arguments.of(
            "array(" + LATE_NULL_STRUCTS + ", named_struct('l', array(id), 'n', id))", "2.2", true),
        Arguments.of(NULL_ELEMENTS_THEN_SPARSE, "2.1", false));
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @MethodSource("shapes")
  void everyKindOfReadGivesTheRows(String column, String format, boolean stableIds) {
    create(column, format, stableIds);
    delete("t", "id % 7 = 3");

    assertAsSpark("t", CHECKSUM);
    assertAsSpark("t", CHECKSUM + " WHERE id >= 5000 AND id < 19000");
    assertAsSpark("t", CHECKSUM + " WHERE c IS NOT NULL");
    assertAsSpark("t", "SELECT sum(id) FROM $t WHERE c IS NOT NULL AND id > 10");
    assertAsSpark(
        "t", "SELECT id, hash(c) FROM (SELECT * FROM $t ORDER BY place DESC, id LIMIT 50)");

    sql("OPTIMIZE t");

    long deletedRows =
        otherWriter("t").call(table -> table.getFragments().get(0).metadata().getNumDeletions());
    assertThat(deletedRows).isZero();
    assertAsSpark("t", CHECKSUM);
  }

  @Test
  void optimizeComesToRestBesideALongRun() {
    tableAndView(
        "t",
        "",
        "SELECT id, IF(id < 20000, " + LISTS_OF_LISTS + ", NULL) AS c FROM range(0, 120000, 1, 1)");
    assertThat(otherWriter("t").fragmentCount()).isEqualTo(2);

    assertThat(rows("OPTIMIZE t")).containsExactly("[0,0,0,0]");
    assertThat(folder.resolve("t.lance/data").toFile().list()).hasSize(2);
  }

  @Test
  void rowsThatFillABatchEarlyAreStored() {
    tableAndView(
        "t",
        "",
        "SELECT id, array(array_repeat(xxhash64(id), 1000 + int(id % 7)), array(id)) AS c FROM"
            + " range(0, 5000, 1, 1)");

    assertAsSpark("t", CHECKSUM);
  }

  @Test
  void aJoinFetchesRowsFromEveryPage() {
    create(LISTS_OF_LISTS, "2.1", false);
    sql("ALTER TABLE t CREATE INDEX by_v USING ivf_flat (v) WITH (num_partitions = 2)");
    Dataset<Row> queries = sql("SELECT array(float(id), 1F) AS q FROM range(1, 20000, 997, 1)");

    Dataset<Row> joined =
        LanceKnn.kNearestJoin(queries, spark.table("t").where("c IS NOT NULL"))
            .on("q", "v")
            .k(1)
            .nprobes(2)
            .strategy("probe")
            .join();

    assertThat(Results.rows(joined.selectExpr("id", "hash(c)")))
        .isEqualTo(rows("SELECT id, hash(c) FROM plain_t WHERE id % 997 = 1"));
  }

  private void create(String column, String format, boolean stableIds) {
    set("spark.sql.legacy.allowHashOnMapType", true);
    tableAndView(
        "t",
        "'file_format_version' = '%s', 'enable_stable_row_ids' = '%s', 'v.arrow.fixed-size-list.size' = 2"
            .formatted(format, stableIds),
        "SELECT id, id % 500 AS place, array(float(id), 1F) AS v, "
            + column
            + " AS c FROM range(0, 20000, 1, 1)");
  }
}
