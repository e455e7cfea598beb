package org.lance.spark.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.IntPredicate;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Jobs;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;
import org.lance.spark.testing.Vectors;

class OptimizeTest extends SparkSuite {
  private static final Vectors DOCS = Vectors.clustered(600, 8, 1);

  /**
   * With stable row ids, a compaction leaves deleted rows in a vector index. They take places in
   * Lance's top k, so a probe finds too few rows and is redone as an exact search.
   */
  private boolean indexKeepsDeletedRows;

  private void docs(String stableIds) {
    DOCS.frame(spark)
        .coalesce(1)
        .writeTo("t")
        .tableProperty("v.arrow.fixed-size-list.size", "8")
        .tableProperty("enable_stable_row_ids", stableIds)
        .option("max_rows_per_file", 100)
        .createOrReplace();
  }

  private void assertIndexedRecall(String metric, IntPredicate live) {
    Vectors queries = Vectors.clustered(20, 8, 2);
    for (String strategy : List.of("batched", "probe")) {
      Dataset<Row> join =
          LanceKnn.kNearestJoin(queries.frame(spark).toDF("query", "q"), spark.table("t"))
              .on("q", "v")
              .k(5)
              .metric(metric)
              .strategy(strategy)
              .join()
              .select("query", "id");
      assertThat(DOCS.recall(join.collectAsList(), queries, metric, 5, live))
          .as(strategy)
          .isGreaterThan(0.9);
      assertThat(Results.counter(join, Counter.LISTS_VISITED)).isPositive();
      if (!(strategy.equals("probe") && indexKeepsDeletedRows)) {
        assertThat(Results.strategiesUsed(join)).containsExactly(strategy);
      }
    }
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @ValueSource(strings = {"false", "true"})
  void compactionRunsAsTasksAndKeepsZonesAndIndexes(String stableIds) throws TimeoutException {
    docs(stableIds);
    sql("ALTER TABLE t CREATE INDEX z USING zonemap (id) WITH (rows_per_zone = 10)");
    sql("ALTER TABLE t CREATE INDEX near USING ivf_flat (v)");
    sql("DELETE FROM t WHERE id % 2 = 1");
    indexKeepsDeletedRows = Boolean.parseBoolean(stableIds);

    assertThat(Jobs.of(spark, "OPTIMIZE t WITH (target_rows_per_fragment = 150)"))
        .containsExactly("Compacting " + pathOf("t") + " in 2 tasks");
    assertThat(rows("SHOW INDEXES FROM t"))
        .containsExactly("[near,[v],ivf_flat,2,300,0,0]", "[z,[id],zonemap,2,300,0,0]");
    assertThat(Results.plannedRows(sql("SELECT * FROM t WHERE id = 400"))).isEqualTo(10);
    assertThat(rows("SELECT count(*), sum(id) FROM t WHERE id >= 400"))
        .containsExactly("[100,49900]");
    assertIndexedRecall("l2", id -> id % 2 == 0);

    sql("UPDATE t SET id = id WHERE id < 20");
    assertIndexedRecall("l2", id -> id % 2 == 0);
    sql("ALTER TABLE t OPTIMIZE INDEX near");
    sql("ALTER TABLE t DROP INDEX z");
    assertThat(rows("SHOW INDEXES FROM t")).containsExactly("[near,[v],ivf_flat,3,300,0,0]");
    assertThat(rows("OPTIMIZE t")).containsExactly("[3,1,4,1]");
    assertThat(rows("OPTIMIZE t")).containsExactly("[0,0,0,0]");
    assertIndexedRecall("l2", id -> id % 2 == 0);
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @CsvSource({"ivf_flat,cosine", "ivf_sq,l2", "ivf_hnsw_sq,l2", "ivf_flat,dot"})
  void aVectorIndexOverManyFragmentsIsBuiltByTasks(String method, String metric)
      throws TimeoutException {
    docs("false");
    sql("ALTER TABLE t CREATE INDEX near USING ivf_flat (v)");
    set("spark.lance.index.minRowsPerTask", 100);

    assertThat(
            Jobs.of(
                spark,
                "ALTER TABLE t CREATE INDEX near USING "
                    + method
                    + " (v) WITH (metric = '"
                    + metric
                    + (method.contains("hnsw") ? "', num_partitions = 4)" : "')")))
        .endsWith("Building the index near on " + pathOf("t") + " in 2 tasks");
    assertThat(rows("SHOW INDEXES FROM t")).containsExactly("[near,[v]," + method + ",6,600,0,0]");
    assertThat(otherWriter("t").<Integer>call(table -> table.getIndexes().size())).isEqualTo(2);
    assertIndexedRecall(metric, id -> true);

    sql("UPDATE t SET id = id WHERE id < 20");
    sql("ALTER TABLE t OPTIMIZE INDEX near");
    sql("OPTIMIZE t");
    assertThat(sql("SHOW INDEXES FROM t").first().getLong(4)).isEqualTo(600);
    assertIndexedRecall(metric, id -> true);
  }

  @ParameterizedTest
  @ValueSource(strings = {"zonemap", "btree"})
  void aScalarIndexIsExtendedToNewRows(String method) throws TimeoutException {
    docs("false");
    set("spark.lance.index.minRowsPerTask", 100);
    assertThat(Jobs.of(spark, "ALTER TABLE t CREATE INDEX i USING " + method + " (id)"))
        .hasSize(method.equals("zonemap") ? 1 : 0);
    assertRefused("ALTER TABLE t CREATE INDEX i USING ivf_flat (v)", "on another column");
    sql("INSERT INTO t VALUES (350, NULL)");
    assertThat(rows("SHOW INDEXES FROM t")).containsExactly("[i,[id]," + method + ",6,600,1,1]");

    sql("ALTER TABLE t OPTIMIZE INDEX i");
    assertThat(rows("SHOW INDEXES FROM t")).containsExactly("[i,[id]," + method + ",7,601,0,0]");
    assertThat(rows("SELECT count(*) FROM t WHERE id BETWEEN 250 AND 350"))
        .containsExactly("[102]");
    assertRefused("ALTER TABLE t DROP INDEX j", "has no index j. Its indexes are [i]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"false", "true"})
  void aVectorIndexSurvivesTheRewriteOfAllItsRows(String stableIds) {
    docs(stableIds);
    sql("ALTER TABLE t CREATE INDEX near USING ivf_flat (v)");
    set("spark.lance.update.mode", "rows");
    sql("UPDATE t SET id = id + 0");
    assertThat(sql("SHOW INDEXES FROM t").first().getLong(4)).as("indexed rows").isZero();
    sql("ALTER TABLE t OPTIMIZE INDEX near");
    assertIndexedRecall("l2", id -> true);

    sql("ALTER TABLE t SET TBLPROPERTIES ('b.lance.encoding' = 'blob')");
    sql("ALTER TABLE t ADD COLUMN b BINARY");
    sql("DELETE FROM t WHERE id % 2 = 1");
    sql("OPTIMIZE t");
    assertThat(rows("SHOW INDEXES FROM t")).containsExactly("[near,[v],ivf_flat,1,300,0,0]");
    assertIndexedRecall("l2", id -> id % 2 == 0);
  }

  @Test
  void optimizeRewritesMixedFragmentsIntoOnePerPartitionKey() {
    set("spark.sql.sources.v2.bucketing.enabled", true);
    tableAndView("t", "", "SELECT id, nullif(id % 3, 2) AS k FROM range(9)");
    sql("ALTER TABLE t SET TBLPROPERTIES ('lance.partition.columns' = 'k')");
    insert("t", "SELECT id, id % 2 FROM range(10, 14)");
    delete("t", "id = 0");
    String query = "SELECT k, sum(id) FROM $t GROUP BY k";
    assertThat(Results.exchanges(assertAsSpark("t", query))).isPositive();

    sql("OPTIMIZE t");
    assertThat(otherWriter("t").fragmentCount()).isEqualTo(3);
    assertThat(Results.exchanges(assertAsSpark("t", query))).isZero();
  }

  @Test
  void deletedRowsAreDroppedPastTheThreshold() {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 10, 1, 1)");
    sql("DELETE FROM t WHERE id < 2");
    assertThat(rows("OPTIMIZE t WITH (materialize_deletions = false)"))
        .containsExactly("[0,0,0,0]");
    assertThat(rows("OPTIMIZE t WITH (materialize_deletions_threshold = 0.5)"))
        .containsExactly("[0,0,0,0]");
    assertRefused("OPTIMIZE t WITH (materialize_deletions_threshold = 2)", "from 0 to 1");
    assertRefused("OPTIMIZE t WITH (target_rows = 2)", "OPTIMIZE has no option 'target_rows'");
    assertRefused("OPTIMIZE t ZORDER BY id", "expected the end of the statement");
    assertThat(rows("/* now */ optimize lance.`t`;")).containsExactly("[1,1,2,1]");
  }
}
