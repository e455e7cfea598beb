package org.lance.spark.core.store.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** Indexes on a table in which OPTIMIZE has put updated rows behind those that they came from. */
class InterleavedIdsTest extends SparkSuite {
  private static final String ROWS =
      "SELECT id, id % 100 AS n, array(id % 100) AS tags, concat('common w', id % 100) AS body,"
          + " array(float(hash(id) % 9999), float(hash(id, 1) % 9999), float(id)) AS v FROM ";

  private void createCompacted(String moved, String index) {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('enable_stable_row_ids' = 'true',"
            + " 'v.arrow.fixed-size-list.size' = '3') AS "
            + ROWS
            + "range(0, 20000, 1, 1)");
    sql(
        "MERGE INTO t USING (SELECT /*+ COALESCE(1) */ * FROM t WHERE "
            + moved
            + ") s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *");
    sql("OPTIMIZE t");
    assertThat(otherWriter("t").fragmentCount()).isOne();
    sql("ALTER TABLE t CREATE INDEX i USING " + index);
    // Lance lists the ids of the live rows only once it has some to leave out.
    sql("DELETE FROM t WHERE id IN (1, 9501)");
  }

  @Test
  void aTextSearchFindsEveryRow() {
    createCompacted("id % 3 = 0", "fts (body)");

    assertThat(rows("SELECT id FROM t WHERE lance_match(body, 'w7')"))
        .hasSize(200)
        .isEqualTo(rows("SELECT id FROM SEARCH('t', 'w7', 1000)"))
        .isEqualTo(rows("SELECT id FROM t WHERE n = 7"));
    assertThat(
            rows(
                "SELECT id FROM SEARCH(table => 't', query => 'w7', k => 20, filter => 'id <"
                    + " 1000')"))
        .isEqualTo(rows("SELECT id FROM t WHERE n = 7 AND id < 1000"));
    for (String search : List.of("t WHERE lance_match(body, 'w7')", "SEARCH('t', 'w7', 9)")) {
      assertThat(Results.plan(sql("SELECT id FROM " + search)))
          .contains("through a temporary table", "updated and compacted");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "id % 3 = 0, batched",
    "id % 999 = 0, batched",
    "id BETWEEN 9000 AND 9999, probe",
    "id = 7, probe"
  })
  void aJoinProbesOnlyIfTheMovedIdsHaveNoGaps(String moved, String strategy) {
    createCompacted(moved, "ivf_flat (v) WITH (num_partitions = 4)");

    Dataset<Row> joined =
        LanceKnn.kNearestJoin(sql("SELECT id AS q, v AS u FROM t WHERE n = 7"), spark.table("t"))
            .on("u", "v")
            .k(1)
            .strategy("probe")
            .join()
            .select("q", "id");

    assertThat(Results.rows(joined)).isEqualTo(rows("SELECT id, id FROM t WHERE n = 7"));
    assertThat(Results.strategiesUsed(joined)).containsExactly(strategy);
  }

  @ParameterizedTest
  @CsvSource({
    "btree (n), n = 7",
    "bitmap (n), n = 7",
    "ngram (body), 'contains(body, \"w77\")'",
    "label_list (tags), 'array_contains(tags, 7L)'"
  })
  void aFilterFindsEveryRowBeforeAndAfterItsIndexIsExtended(String index, String filter) {
    createCompacted("id % 3 = 0", index);
    assertThat(rows("SELECT id FROM t WHERE " + filter)).hasSize(200);

    sql("INSERT INTO t " + ROWS + "range(20000, 21000)");
    sql("ALTER TABLE t OPTIMIZE INDEX i");

    assertThat(rows("SELECT id FROM t WHERE " + filter)).hasSize(210);
  }
}
