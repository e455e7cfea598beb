package org.lance.spark.join;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.lance.spark.knn.KNearestJoin;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.SparkSuite;

/** A filter that excludes the query's own small cluster, and leaves the lists around it full. */
class ExcludedClusterTest extends SparkSuite {
  private static final int LENGTH = 64;
  private static final int TOPICS = 300;
  private static final int EXCLUDED = 6;
  private static final int QUERIES = 600;

  @Test
  void theDefaultRecallHolds() throws Exception {
    Dataset<Row> all = vectorsOfTopics();
    all.where("id >= " + QUERIES)
        .writeTo("docs")
        .tableProperty("v.arrow.fixed-size-list.size", "" + LENGTH)
        .create();
    sql("ALTER TABLE docs CREATE INDEX i USING ivf_flat (v)");

    KNearestJoin join =
        LanceKnn.kNearestJoin(
                all.where("id < " + QUERIES), spark.table("docs").where("topic >= " + EXCLUDED))
            .on("v", "v");

    assertThat(join.recall(QUERIES)).isGreaterThanOrEqualTo(0.95);
  }

  /** The first rows are the queries, which all have excluded topics. */
  private Dataset<Row> vectorsOfTopics() {
    Random random = new Random(5);
    double[][] centres = new double[TOPICS][LENGTH];
    Arrays.stream(centres).forEach(centre -> Arrays.setAll(centre, d -> random.nextGaussian()));
    List<Row> rows = new ArrayList<>();
    for (int id = 0; id < QUERIES + 20_000; id++) {
      int topic = random.nextInt(id < QUERIES ? EXCLUDED : TOPICS);
      float[] vector = new float[LENGTH];
      for (int d = 0; d < LENGTH; d++) {
        vector[d] = (float) (centres[topic][d] + random.nextGaussian() / 2);
      }
      rows.add(RowFactory.create(id, topic, vector));
    }
    return spark
        .createDataFrame(rows, StructType.fromDDL("id INT, topic INT, v ARRAY<FLOAT>"))
        .localCheckpoint();
  }
}
