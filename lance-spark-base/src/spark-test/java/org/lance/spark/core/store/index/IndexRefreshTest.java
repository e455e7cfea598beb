package org.lance.spark.core.store.index;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.Dataset;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.IndexType;
import org.lance.index.scalar.ScalarIndexParams;
import org.lance.spark.testing.Archives;
import org.lance.spark.testing.LogLines;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** OPTIMIZE INDEX and OPTIMIZE, where Lance's own extension of an index would go wrong. */
class IndexRefreshTest extends SparkSuite {
  private static final String ROWS =
      "SELECT int(id) id, IF(id % 2 = 0, 'A', 'C') cat, int(id) n, array(float(id), float(-id)) v"
          + " FROM ";
  private static final String VECTOR = "'v.arrow.fixed-size-list.size' = '2'";

  private void createIndexed(String properties) {
    sql(
        "CREATE TABLE t TBLPROPERTIES ("
            + VECTOR
            + properties
            + ") AS "
            + ROWS
            + "range(0, 20000, 1, 2)");
    sql("ALTER TABLE t CREATE INDEX by_cat USING bitmap (cat)");
    sql("ALTER TABLE t CREATE INDEX by_n USING btree (n) WITH (zone_size = 1000)");
    sql(
        "ALTER TABLE t CREATE INDEX by_v USING ivf_sq (v) WITH (num_partitions = 3, metric ="
            + " 'cosine')");
  }

  private void optimizeIndexes(String table) {
    for (String index : List.of("by_cat", "by_n", "by_v")) {
      sql("ALTER TABLE " + table + " OPTIMIZE INDEX " + index);
    }
    assertThat(Results.rows(sql("SHOW INDEXES FROM " + table).select("num_unindexed_rows")))
        .containsOnly("[0]");
  }

  private Map<?, ?> statistics(String table, String index) {
    return (Map<?, ?>)
        ((List<?>)
                otherWriter(table).call(stored -> stored.getIndexStatistics(index)).get("indices"))
            .get(0);
  }

  private int entriesOfVectorIndex(String table) {
    return ((List<?>) statistics(table, "by_v").get("partitions"))
        .stream().mapToInt(list -> (Integer) ((Map<?, ?>) list).get("size")).sum();
  }

  @Test
  void rowsThatANewerLanceHasUpdatedMatchOnlyTheirNewValues() throws IOException {
    Archives.unzipNewerTables(folder);

    optimizeIndexes("moved");

    assertThat(rows("SELECT count(*) FROM moved WHERE cat = 'A'")).containsExactly("[25]");
    assertThat(rows("SELECT id FROM moved WHERE n IN (3, 1004)")).containsExactly("[4]");
    assertThat(entriesOfVectorIndex("moved")).isEqualTo(100);
    sql("DELETE FROM moved WHERE cat = 'A'");
    assertThat(rows("SELECT cat, count(*) FROM moved GROUP BY cat"))
        .containsExactly("[B,25]", "[C,50]");
  }

  @ParameterizedTest
  @CsvSource({
    "false, SHOW VERSIONS FROM t",
    "false, VACUUM t RETAIN 0 HOURS",
    "false, OPTIMIZE t",
    "true, OPTIMIZE t"
  })
  void aColumnThatWasRewrittenInPlaceMatchesOnlyItsNewValues(
      boolean stableRowIds, String meanwhile) {
    createIndexed(", 'enable_stable_row_ids' = '" + stableRowIds + "'");
    sql("DELETE FROM t WHERE id >= 15000");
    sql(
        "CREATE TABLE changes TBLPROPERTIES ("
            + VECTOR
            + ") AS SELECT n, 'B' cat, v FROM t WHERE id < 100");
    otherWriter("t").updateFrom(otherWriter("changes"), "n");
    assertThat(otherWriter("t").fragmentCount()).isEqualTo(2);
    assertThat(rows("SELECT count(*) FROM t WHERE cat = 'A'")).containsExactly("[7450]");
    sql("INSERT INTO t VALUES (-1, 'C', -1, array(1, 1))");

    sql(meanwhile);
    optimizeIndexes("t");

    assertThat(rows("SELECT count(*) FROM t WHERE cat = 'A'")).containsExactly("[7450]");
    assertThat(rows("SELECT count(*) FROM t WHERE cat = 'B'")).containsExactly("[100]");
    assertThat(rows("SELECT cat FROM t WHERE n = 2")).containsExactly("[B]");
    assertThat(statistics("t", "by_v").toString())
        .contains("index_type=IVF_SQ", "metric_type=cosine", "num_partitions=3");
    // An OPTIMIZE that gives the rows new ids leaves the old entries, which then match no row.
    if (stableRowIds || !meanwhile.startsWith("OPTIMIZE")) {
      assertThat(entriesOfVectorIndex("t")).isLessThanOrEqualTo(15001);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void ourOwnChangesAreIndexedWithoutTrainingAgain(boolean stableRowIds) {
    createIndexed(", 'enable_stable_row_ids' = '" + stableRowIds + "'");
    Object centroids = statistics("t", "by_v").get("centroids");
    sql("INSERT INTO t " + ROWS + "range(-5000, 0, 1, 2)");
    sql("UPDATE t SET cat = 'B' WHERE id BETWEEN -10 AND 9");
    sql("OPTIMIZE t");

    optimizeIndexes("t");

    assertThat(statistics("t", "by_v").get("centroids")).isEqualTo(centroids);
    assertThat(rows("SELECT count(*) FROM t WHERE cat = 'A'")).containsExactly("[12490]");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aClonesInheritedIndexesWorkAfterOptimize(boolean stableRowIds) {
    createIndexed(", 'enable_stable_row_ids' = '" + stableRowIds + "'");
    otherWriter("t").cloneTo(pathOf("copy"));
    sql("INSERT INTO copy " + ROWS + "range(20000, 20010, 1, 1)");

    sql("OPTIMIZE copy");
    optimizeIndexes("copy");
    sql("OPTIMIZE copy");

    assertThat(otherWriter("copy").fragmentCount()).isOne();
    assertThat(rows("SELECT count(*) FROM copy WHERE cat = 'A'")).containsExactly("[10005]");
    assertThat(rows("SELECT id FROM copy WHERE n IN (7, 20007)")).containsExactly("[20007]", "[7]");
    assertThat(entriesOfVectorIndex("copy")).isBetween(20009, 20010);
    assertThat(rows("SELECT count(*) FROM t WHERE cat = 'A'")).containsExactly("[10000]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"btree", "bitmap", "zonemap"})
  void anIndexOnANestedColumnOfAnEmptyTableIsExtended(String method) {
    sql("CREATE TABLE t (s STRUCT<c: INT>)");
    sql("ALTER TABLE t CREATE INDEX i USING %s (s.c)", method);

    for (int round = 1; round <= 2; round++) {
      sql("INSERT INTO t SELECT named_struct('c', int(id)) FROM range(0, 5000, 1, 1)");
      sql("ALTER TABLE t OPTIMIZE INDEX i");

      assertThat(Results.rows(sql("SHOW INDEXES FROM t").select("num_unindexed_rows")))
          .containsExactly("[0]");
      assertThat(rows("SELECT * FROM t WHERE s.c = 7")).hasSize(round);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"zonemap (n)", "ivf_flat (v)", "ivf_hnsw_sq (v) WITH (num_partitions = 8)"})
  void aSmallTableBecomesOneFragmentWhateverItsIndexSegments(String index) {
    set("spark.lance.index.minRowsPerTask", 1000);
    sql(
        "CREATE TABLE t TBLPROPERTIES ("
            + VECTOR
            + ") AS "
            + ROWS
            + "(SELECT id * 7 % 4000 id FROM range(0, 4000, 1, 4))");
    sql("ALTER TABLE t CREATE INDEX i USING " + index);
    assertThat(otherWriter("t").call(Dataset::getIndexes)).hasSize(2);

    sql("ALTER TABLE t OPTIMIZE INDEX i");
    sql("OPTIMIZE t");

    assertThat(
            Results.rows(
                sql("SHOW INDEXES FROM t").select("num_indexed_fragments", "num_indexed_rows")))
        .containsExactly("[1,4000]");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBloomFilterNeverClaimsAFragmentThatItDoesNotDescribe(boolean stable) {
    sql(
        "CREATE TABLE t TBLPROPERTIES (enable_stable_row_ids = "
            + stable
            + ") AS SELECT id FROM range(0, 20000, 1, 2)");
    IndexParams bloom =
        IndexParams.builder().setScalarIndexParams(ScalarIndexParams.create("bloomfilter")).build();
    otherWriter("t")
        .run(
            table ->
                table.createIndex(
                    IndexOptions.builder(List.of("id"), IndexType.BLOOM_FILTER, bloom).build()));

    sql("OPTIMIZE t");

    assertThat(otherWriter("t").call(Dataset::getIndexes).get(0).fragments())
        .contains(stable ? List.of(0, 1) : List.of(2));
    assertThat(otherWriter("t").fragmentCount()).isEqualTo(stable ? 2 : 1);
    assertThat(rows("SELECT id FROM t WHERE id IN (7, 19999)")).hasSize(2);
  }

  @Test
  void optimizeGoesOnPastAnIndexWithTooFewRowsToBeBuiltAgain() {
    sql("CREATE TABLE t TBLPROPERTIES (" + VECTOR + ") AS " + ROWS + "range(0, 600, 1, 2)");
    sql("ALTER TABLE t CREATE INDEX i USING ivf_pq (v) WITH (num_partitions = 2, metric = 'dot')");
    sql("INSERT INTO t " + ROWS + "range(600, 650, 1, 1)");
    otherWriter("t").addIndexSegment();
    sql("DELETE FROM t WHERE id % 5 > 0");

    assertThat(LogLines.warningsOf(() -> sql("OPTIMIZE t")))
        .anyMatch(line -> line.contains("256 vectors"));

    assertThat(rows("SELECT count(*), count(DISTINCT _fragid) FROM t")).containsExactly("[130,2]");
  }
}
