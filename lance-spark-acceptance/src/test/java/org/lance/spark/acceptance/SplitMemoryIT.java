package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.ChildSpark;
import org.lance.spark.testing.SparkSuite;

/**
 * A split join finishes in about the smallest heap that Spark accepts, with more data than that.
 */
class SplitMemoryIT extends SparkSuite {
  private static final int LENGTH = 1024;
  private static final int MANY = 130_000;
  private static final int FEW = 50;

  /** Joins pairs of tables, and prints the left rows and those of them that found themselves. */
  static final class Job {
    public static void main(String[] tables) throws IOException {
      assertThat(Runtime.getRuntime().maxMemory()).isLessThan((long) MANY * LENGTH * Float.BYTES);
      try (SparkSession spark = ChildSpark.start()) {
        spark.conf().set("spark.lance.knn.distribution", "split");
        for (int i = 0; i < tables.length; i += 2) {
          Dataset<Row> left = spark.read().format("lance").load(tables[i]).toDF("qid", "q");
          Dataset<Row> joined =
              LanceKnn.kNearestJoin(left, spark.read().format("lance").load(tables[i + 1]))
                  .on("q", "v")
                  .k(1)
                  .strategy("batched")
                  .join();
          System.out.println(
              "found: " + joined.selectExpr("count(*)", "count_if(qid = id)").first());
        }
      }
    }
  }

  private void tableOfOneList(String name, int rows, String method) {
    sql(
        "CREATE TABLE %s TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '%d') AS SELECT id,"
            + " vector_of(id) AS v FROM range(%d)",
        name, LENGTH, rows);
    sql("ALTER TABLE %s CREATE INDEX i USING %s (v) WITH (num_partitions = 1)", name, method);
  }

  @Test
  void neitherOneListNorItsQueriesNeedFitTheHeap() throws Exception {
    UDF1<Long, float[]> vectorOf =
        id -> {
          SplittableRandom random = new SplittableRandom(id);
          float[] vector = new float[LENGTH];
          for (int d = 0; d < LENGTH; d++) {
            vector[d] = random.nextFloat();
          }
          return vector;
        };
    spark
        .udf()
        .register("vector_of", vectorOf, DataTypes.createArrayType(DataTypes.FloatType, false));
    tableOfOneList("few", FEW, "ivf_flat");
    tableOfOneList("many", MANY, "ivf_flat");
    // The vectors of this one reach their list through a shuffle.
    tableOfOneList("coded", MANY, "ivf_sq");

    String output =
        ChildSpark.run(
            folder,
            Map.of("_JAVA_OPTIONS", "-Xmx480m"),
            Job.class,
            Stream.of("few", "many", "few", "coded", "many", "few").map(this::pathOf).toArray());

    assertThat(output.lines().filter(line -> line.startsWith("found: ")))
        .containsExactly("found: [50,50]", "found: [50,50]", "found: [130000,50]");
  }
}
