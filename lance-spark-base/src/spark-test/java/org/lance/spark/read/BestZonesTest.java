package org.lance.spark.read;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** Top rows and counts that zones answer with little reading. */
class BestZonesTest extends SparkSuite {
  private void create(boolean stableIds) {
    tableAndView(
        "t",
        "'lance.zonemap.columns' = 'k, f', 'enable_stable_row_ids' = '" + stableIds + "'",
        "SELECT id, 1000 * id + pmod(hash(id), 3000000) AS k, CASE WHEN id = 90000 THEN"
            + " double('nan') WHEN id = 170000 THEN NULL ELSE id + rand(1) END AS f FROM range(0,"
            + " 600000, 1, 1)");
    delete("t", "id > 590000 OR (id > 200000 AND id < 200900)");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @EverySpark(firstCaseOnly = true)
  void topRowsAndCountsReadFewZones(boolean stableIds) {
    create(stableIds);
    Map<String, Long> whole = new HashMap<>();
    for (String column : List.of("k", "f")) {
      Dataset<Row> scan = sql("SELECT max(" + column + ") FROM t");
      scan.collect();
      whole.put(column, Results.bytesRead(scan));
    }

    for (String order : List.of("k DESC", "k", "f DESC", "f", "f NULLS LAST, id")) {
      Dataset<Row> top = assertAsSpark("t", "SELECT * FROM $t ORDER BY " + order + " LIMIT 5");
      assertThat(Results.bytesRead(top)).as(order).isLessThan(whole.get(order.substring(0, 1)) / 4);
    }
    assertAsSpark("t", "SELECT * FROM $t WHERE id < 99 ORDER BY k DESC LIMIT 5");
    Dataset<Row> count =
        assertAsSpark("t", "SELECT count(*) FROM $t WHERE k > 50000000 AND k < 580000000");
    assertThat(Results.plan(count)).contains("rows by their zones");
    assertThat(Results.bytesRead(count)).isLessThan(whole.get("k") / 8);
  }

  @Test
  void tiesEndTheSearchAndUnmappedFragmentsAreRead() {
    tableAndView("t", "", "SELECT id DIV 100000 AS day, hash(id) AS h FROM range(0, 200000, 1, 1)");
    sql("ALTER TABLE t CREATE INDEX z USING zonemap (day) WITH (rows_per_zone = 1000)");
    insert("t", "SELECT 7L, 0");

    Dataset<Row> top = assertAsSpark("t", "SELECT day FROM $t ORDER BY day DESC LIMIT 3");
    assertThat(Results.plan(top)).contains("best zones first");
    assertAsSpark("t", "SELECT * FROM $t ORDER BY day DESC, h LIMIT 3");
  }

  @Test
  @EverySpark
  void anAggregateOfOneTaskNeedsNoSecondStage() {
    tableAndView("t", "'lance.zonemap.columns' = 'id'", "SELECT id FROM range(10)");
    insert("t", "SELECT 50L");

    assertThat(
            Results.exchanges(assertAsSpark("t", "SELECT sum(id), count(id) FROM $t WHERE id < 5")))
        .isZero();
    assertThat(Results.exchanges(assertAsSpark("t", "SELECT sum(id) FROM $t"))).isOne();
  }
}
