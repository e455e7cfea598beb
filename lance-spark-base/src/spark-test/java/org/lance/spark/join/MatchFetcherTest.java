package org.lance.spark.join;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

class MatchFetcherTest extends SparkSuite {
  private static final int ROWS = 20_000;

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @CsvSource({"false,2800,17143", "true,2800,17143", "false,100,100"})
  void narrowRowsAreScannedIfManyMatch(boolean stableIds, int queries, long fetched) {
    tableAndView(
        "docs",
        "'enable_stable_row_ids' = '" + stableIds + "'",
        "SELECT id, named_struct('name', IF(id % 5 = 0, NULL, concat('doc ', id))) AS about,"
            + " array(float(id), 0F) AS v FROM range(0, "
            + ROWS
            + ", 1, 1)");
    delete("docs", "id % 7 = 3");

    Dataset<Row> joined = join(queries, "about.name");

    assertThat(Results.rows(joined))
        .isEqualTo(
            rows(
                "SELECT id, about.name FROM plain_docs WHERE id %% 7 = 0 AND id < %d",
                7 * queries));
    assertThat(Results.counter(joined, Counter.ROWS_FETCHED)).isEqualTo(fetched);
  }

  private Dataset<Row> join(int queries, String column) {
    Dataset<Row> left =
        sql("SELECT 7 * id AS qid, array(float(7 * id), 1F) AS q FROM range(0, %d, 1, 1)", queries);
    return LanceKnn.kNearestJoin(left, spark.table("docs"))
        .on("q", "v")
        .k(1)
        .join()
        .select("qid", column);
  }
}
