package org.lance.spark.read;

import java.util.Arrays;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.lance.spark.core.slice.SlicePlan;

/** What a scan shows in the SQL tab. */
public enum ScanMetric {
  BYTES_READ("lanceBytesRead", "bytes read from Lance files"),
  PLANNED_FRAGMENTS("lancePlannedFragments", "fragments planned"),
  STORED_FRAGMENTS("lanceStoredFragments", "fragments stored"),
  PLANNED_SLICES("lancePlannedSlices", "slices planned"),
  PLANNED_ROWS("lancePlannedRows", "rows planned"),
  STORED_ROWS("lanceStoredRows", "rows stored");

  private final String key;
  private final String label;

  private record Reading(String name, long value) implements CustomTaskMetric {}

  /**
   * Sums a metric over tasks. Spark instantiates this class by reflection, so it must be public and
   * have a no-argument constructor.
   */
  public static final class Sum extends CustomSumMetric {
    private ScanMetric metric = BYTES_READ;

    @Override
    public String name() {
      return metric.key;
    }

    @Override
    public String description() {
      return metric.label;
    }
  }

  ScanMetric(String key, String label) {
    this.key = key;
    this.label = label;
  }

  public static CustomMetric[] all() {
    return Arrays.stream(values()).map(ScanMetric::declared).toArray(CustomMetric[]::new);
  }

  static CustomTaskMetric[] of(SlicePlan plan) {
    return new CustomTaskMetric[] {
      PLANNED_FRAGMENTS.at(plan.fragmentCount()),
      STORED_FRAGMENTS.at(plan.storedFragments()),
      PLANNED_SLICES.at(plan.sliceCount()),
      PLANNED_ROWS.at(plan.plannedRows()),
      STORED_ROWS.at(plan.storedRows())
    };
  }

  CustomTaskMetric at(long value) {
    return new Reading(key, value);
  }

  private CustomMetric declared() {
    Sum sum = new Sum();
    sum.metric = this;
    return sum;
  }
}
