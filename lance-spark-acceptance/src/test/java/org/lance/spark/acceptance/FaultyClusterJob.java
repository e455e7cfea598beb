package org.lance.spark.acceptance;

import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.deploy.master.Master;
import org.apache.spark.deploy.worker.Worker;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/**
 * Runs on two workers of its own, whose executors die or stall in the middle of tasks. The workers
 * have two names for the loopback address, as Spark speculates only on another host.
 */
public final class FaultyClusterJob {
  private static final String STATE = "SELECT count(*), count(DISTINCT id), sum(n) FROM lance.t";

  private FaultyClusterJob() {}

  /**
   * Takes a folder for the marks of its faults, and then any statements to run instead of its own.
   */
  public static void main(String[] arguments) throws IOException {
    String marks = arguments[0];
    try (SparkSession spark = SparkSession.builder().master(startCluster()).getOrCreate()) {
      spark.udf().register("dies", once(marks, "die"), DataTypes.LongType);
      spark.udf().register("stalls", once(marks, "stall"), DataTypes.LongType);
      if (arguments.length > 1) {
        for (int i = 1; i < arguments.length; i++) {
          spark.sql(arguments[i]).collectAsList().forEach(row -> System.out.println("row: " + row));
        }
      } else {
        changeAndJoin(spark);
      }
    }
    System.exit(0);
  }

  private static void changeAndJoin(SparkSession spark) {
    spark.sql(
        "CREATE TABLE lance.t TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '2') AS SELECT"
            + " dies(id, 19000) AS id, 1 AS n, array(CAST(id AS FLOAT), 0F) AS v FROM range(0,"
            + " 40000, 1, 2)");
    System.out.println("write: " + spark.sql(STATE).first());

    spark.sql(
        "MERGE INTO lance.t t USING (SELECT * FROM range(20000, 60000)) s ON t.id = s.id WHEN"
            + " MATCHED THEN UPDATE SET id = dies(t.id, 39000), n = n + 1 WHEN NOT MATCHED THEN"
            + " INSERT (id, n, v) VALUES (s.id, 0, array(CAST(s.id AS FLOAT), 0F))");
    System.out.println("merge: " + spark.sql(STATE).first());

    spark.sql("CREATE TEMP VIEW filling AS SELECT _rowaddr, dies(id, 45000) AS same FROM lance.t");
    spark.sql("ALTER TABLE lance.t ADD COLUMNS same FROM filling");
    System.out.println("backfill: " + spark.sql("SELECT count_if(same = id) FROM lance.t").first());
    spark.sql("ALTER TABLE lance.t DROP COLUMN same");
    spark.sql("ALTER TABLE lance.t CREATE INDEX i USING ivf_flat (v)");
    System.out.println(
        "join: "
            + spark
                .sql(
                    "SELECT count(*), count_if(dies(t.id, 500) = q.id) FROM (SELECT id,"
                        + " array(CAST(id AS FLOAT), 0F) AS v FROM range(0, 2000, 1, 2)) q JOIN"
                        + " lance.t t APPROX NEAREST 1 BY DISTANCE vector_l2_distance(q.v, t.v)")
                .first());

    spark.sparkContext().setJobGroup("slow", "slow", true);
    spark.sql(
        "INSERT INTO lance.t SELECT stalls(id, 99999), 1, NULL FROM range(60000, 100000, 1, 4)");
    System.out.println("speculation: " + spark.sql(STATE).first());
  }

  /** A function that returns its first argument, and misbehaves when it first equals the second. */
  private static UDF2<Long, Integer, Long> once(String marks, String fault) {
    return (value, fatal) -> {
      if (value == fatal.longValue() && new File(marks, fault + "-" + fatal).createNewFile()) {
        if (fault.equals("die")) {
          Runtime.getRuntime().halt(9);
        }
        while (!TaskContext.get().isInterrupted()) {
          LockSupport.parkNanos(100_000_000);
        }
      }
      return value;
    };
  }

  private static String startCluster() {
    SparkConf conf = new SparkConf().set("spark.master.rest.enabled", "false");
    String master =
        Master.startRpcEnvAndEndpoint("127.0.0.1", 0, 0, conf)._1().address().toSparkURL();
    for (String host : List.of("127.0.0.1", "localhost")) {
      Worker.startRpcEnvAndEndpoint(
          host,
          0,
          0,
          1,
          1024,
          new String[] {master},
          "work-" + host,
          Option.empty(),
          conf,
          Option.empty());
    }
    return master;
  }
}
