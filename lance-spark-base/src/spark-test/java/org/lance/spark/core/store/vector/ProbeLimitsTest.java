package org.lance.spark.core.store.vector;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;
import org.lance.spark.testing.Vectors;

class ProbeLimitsTest extends SparkSuite {
  private static final int ROWS = 600;

  @ParameterizedTest
  @ValueSource(strings = {"ivf_hnsw_sq", "ivf_hnsw_pq"})
  void aSearchWithACandidateForEveryRowFindsThoseThatAGraphLeavesOut(String method)
      throws Exception {
    Vectors.clustered(ROWS, 16, 1)
        .frame(spark)
        .writeTo("t")
        .tableProperty("v.arrow.fixed-size-list.size", "16")
        .create();
    // With so few links, every build leaves some rows that no link leads to.
    sql("ALTER TABLE t CREATE INDEX i USING %s (v) WITH (num_partitions = 4, m = 4)", method);

    Dataset<Row> everyRow = probeOwnVectors("true", ROWS);
    assertThat(Results.rows(everyRow)).isEqualTo(rows("SELECT id, id FROM t"));
    assertThat(Results.strategiesUsed(everyRow)).containsExactly("batched");
    assertThat(Results.plan(everyRow)).contains("not probed: Lance's graphs leave rows out");

    Dataset<Row> fewerRows = probeOwnVectors("id < 3", ROWS - 1);
    assertThat(Results.rows(fewerRows)).hasSize(3);
    assertThat(Results.strategiesUsed(fewerRows)).containsExactly("probe");
  }

  private Dataset<Row> probeOwnVectors(String queries, int candidates) {
    return LanceKnn.kNearestJoin(
            sql("SELECT id AS q, v AS u FROM t WHERE " + queries), spark.table("t"))
        .on("u", "v")
        .k(1)
        .strategy("probe")
        .refineFactor(candidates)
        .join()
        .select("q", "id");
  }
}
