package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.Child;
import org.lance.spark.testing.OtherWriter;
import org.lance.spark.testing.SparkSuite;

/** A streaming driver dies between the table's commit and Spark's. */
class StreamKillIT extends SparkSuite {
  @Test
  void eachBatchLandsOnceAcrossDeathsOptimizeAndVacuum() throws Exception {
    sql("CREATE TABLE source AS SELECT id, id % 3 AS k FROM range(3000)");
    sql("CREATE TABLE sink (id BIGINT, k BIGINT) PARTITIONED BY (k)");
    Map<String, String> catalog = Map.of("spark.sql.catalog.lance.root", folder.toString());

    for (int death = 1; death <= 2; death++) {
      try (Child driver = Drivers.start(folder, catalog, Job.class, pathOf("sink"))) {
        assertThatThrownBy(driver::finish).hasMessageContaining("dying");
      }
      assertThat(rows("SELECT id FROM sink")).hasSize(1000 * death);
      assertThat(folder.resolve("checkpoint/commits/" + (death - 1))).doesNotExist();
      sql("OPTIMIZE sink");
      sql("VACUUM sink RETAIN 0 HOURS");
    }
    Drivers.start(folder, catalog, Job.class).finish();

    assertThat(rows("SELECT * FROM sink")).isEqualTo(rows("SELECT * FROM source"));
  }

  /** Copies the source to the sink. Given the sink's path, it dies as soon as that has changed. */
  public static final class Job {
    private Job() {}

    public static void main(String[] arguments) throws Exception {
      StreamingQuery query =
          Drivers.session()
              .readStream()
              .option("maxRowsPerTrigger", 1000)
              .table("source")
              .writeStream()
              .trigger(Trigger.AvailableNow())
              .option("checkpointLocation", "checkpoint")
              .toTable("sink");
      if (arguments.length > 0) {
        OtherWriter sink = new OtherWriter(arguments[0]);
        long before = sink.version();
        while (query.isActive()) {
          if (sink.version() > before) {
            System.out.println("dying");
            Runtime.getRuntime().halt(9);
          }
        }
      }
      query.awaitTermination();
      System.exit(0);
    }
  }
}
