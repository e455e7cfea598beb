package org.lance.spark.read;

import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** What a scan shows in the SQL tab. Spark makes each metric anew from the name of its class. */
public final class ScanMetrics {
  private ScanMetrics() {}

  record Reading(String name, long value) implements CustomTaskMetric {}

  public static final class BytesRead extends CustomSumMetric {
    static final String NAME = "lanceBytesRead";

    @Override
    public String name() {
      return NAME;
    }

    @Override
    public String description() {
      return "bytes read from Lance files";
    }
  }
}
