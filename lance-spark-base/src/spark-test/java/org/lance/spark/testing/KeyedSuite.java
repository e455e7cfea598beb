package org.lance.spark.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeEach;

/** For tests of joins that need no shuffle: nothing is broadcast, and Spark heeds reported keys. */
public abstract class KeyedSuite extends SparkSuite {
  @BeforeEach
  void heedKeys() {
    set("spark.sql.adaptive.enabled", false);
    set("spark.sql.autoBroadcastJoinThreshold", -1);
    set("spark.sql.sources.v2.bucketing.enabled", true);
    set("spark.sql.sources.v2.bucketing.pushPartValues.enabled", true);
  }

  /** Asserts that a query gives the rows that it gives with a shuffle, and returns it. */
  protected final Dataset<Row> assertAsShuffled(String query, long exchanges) {
    Dataset<Row> reported = sql(query);
    List<String> rows = Results.rows(reported);
    assertThat(Results.exchanges(reported)).as(Results.plan(reported)).isEqualTo(exchanges);
    set("spark.lance.partition.reporting.enabled", false);
    assertThat(rows).as(query).isNotEmpty().isEqualTo(rows(query));
    set("spark.lance.partition.reporting.enabled", true);
    return reported;
  }

  protected static long sorts(Dataset<Row> query) {
    return Results.operators(query).stream().filter(SortExec.class::isInstance).count();
  }

  /** Streams all of one table into another. */
  protected final void stream(String from, String to) throws Exception {
    spark
        .readStream()
        .table(from)
        .writeStream()
        .trigger(Trigger.AvailableNow())
        .option("checkpointLocation", folder.resolve("checkpoint").toString())
        .toTable(to)
        .awaitTermination();
  }
}
