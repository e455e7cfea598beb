package org.lance.spark.join;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;
import org.lance.spark.testing.Vectors;

class NestedJoinTest extends SparkSuite {
  @EverySpark
  @Test
  void aSplitJoinOnTheLeftOfAnotherRunsOnce() {
    Vectors.clustered(500, 16, 1).frame(spark).createOrReplaceTempView("all_docs");
    sql("CREATE TABLE docs AS SELECT * FROM all_docs");
    set("spark.lance.knn.distribution", "local");
    List<String> expected = Results.rows(secondNeighbours());
    set("spark.lance.knn.distribution", "split");
    Dataset<Row> split = secondNeighbours();

    assertThat(Results.rows(split)).hasSize(80).isEqualTo(expected);
    assertThat(Results.operators(split))
        .filteredOn(LanceNearestJoinExec.class::isInstance)
        .hasSize(2);
  }

  private Dataset<Row> secondNeighbours() {
    Dataset<Row> queries = Vectors.clustered(20, 16, 2).frame(spark).toDF("qid", "q");
    return nearest(nearest(queries).selectExpr("qid", "v AS q")).select("qid", "id");
  }

  private Dataset<Row> nearest(Dataset<Row> left) {
    return LanceKnn.kNearestJoin(left, spark.table("docs")).on("q", "v").k(2).join();
  }
}
