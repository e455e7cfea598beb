package org.lance.spark.cluster;

import org.apache.spark.SparkEnv;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.lance.spark.knn.LanceKnn;

/** A user's job, which {@link BundleIT} submits with nothing but the bundle beside it. */
public final class ClusterJob {
  /** It ends on the first executor: none has died and been replaced. */
  public static final String[] PRINTED = {
    "dataframe join: [4950,s99,0.0]", "searches: [18][33]", "after changes: [1990,4]", "executor: 0"
  };

  private ClusterJob() {}

  public static void main(String[] arguments) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    spark
        .range(0, 2000, 1, 4)
        .selectExpr(
            "id",
            "CAST(id % 4 AS INT) AS part",
            "concat('s', id) AS s",
            "array(CAST(id AS FLOAT), 1F) AS v")
        .write()
        .format("lance")
        .option("v.arrow.fixed-size-list.size", 2)
        .partitionBy("part")
        .save(arguments[0] + "/docs.lance");
    spark.sql("CREATE TABLE lance.copy AS SELECT * FROM lance.docs WHERE id < 100");
    spark.sql("ALTER TABLE lance.docs CREATE INDEX i USING ivf_flat (v)");
    Dataset<Row> nearest =
        LanceKnn.kNearestJoin(spark.table("lance.copy").select("v"), spark.table("lance.docs"))
            .on("v", "v")
            .k(1)
            .strategy("batched")
            .join();
    System.out.println(
        "dataframe join: " + nearest.selectExpr("sum(id)", "max(s)", "max(score)").first());
    if (spark.conf().get("spark.sql.extensions").contains("Knn")) {
      Dataset<Row> query =
          spark.sql(
              "SELECT sum(d.id) FROM lance.copy q JOIN lance.docs d APPROX NEAREST 1 BY DISTANCE"
                  + " vector_l2_distance(q.v, d.v)");
      System.out.println(
          "sql join: "
              + query.first()
              + " "
              + query.queryExecution().executedPlan().toString().contains("LanceNearestJoin"));
    }
    spark.sql("ALTER TABLE lance.docs CREATE INDEX words USING fts (s)");
    System.out.println(
        "searches: "
            + spark
                .sql(
                    "SELECT sum(id) FROM HYBRID_SEARCH('lance.docs', array(7, 1), 's11 s12', 2,"
                        + " filter => 'hash(id) <> hash(12L)')")
                .first()
            + spark
                .sql(
                    "SELECT sum(match.id) FROM nearest_join(TABLE(lance.copy), TABLE(SELECT * FROM"
                        + " lance.docs WHERE lance_match(s, 's5 s6')), within => 4, matching =>"
                        + " 'part')")
                .first());
    spark.sql("UPDATE lance.docs SET part = 0 WHERE id < 20");
    spark.sql("DELETE FROM lance.docs WHERE id < 10");
    spark.sql("ALTER TABLE lance.docs OPTIMIZE INDEX i");
    spark.sql("OPTIMIZE lance.docs");
    System.out.println(
        "after changes: "
            + spark.sql("SELECT count(*), count(DISTINCT _fragid) FROM lance.docs").first());
    System.out.println(
        "executor: " + spark.range(1).javaRDD().map(row -> SparkEnv.get().executorId()).first());
    spark.stop();
  }
}
