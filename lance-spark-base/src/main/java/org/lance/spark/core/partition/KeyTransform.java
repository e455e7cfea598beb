package org.lance.spark.core.partition;

import java.io.Serializable;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/**
 * How one value of a partition key follows from a column, as in Apache Iceberg. NULL gives NULL.
 */
public sealed interface KeyTransform extends Serializable {
  KeyTransform IDENTITY = new Identity();

  /** Returns the transform of a column as SQL writes it. */
  String describe(String column);

  record Identity() implements KeyTransform {
    @Override
    public String describe(String column) {
      return column;
    }
  }

  record Bucket(int count) implements KeyTransform {
    public static final String NAME = "bucket";

    @Override
    public String describe(String column) {
      return NAME + "(" + count + ", " + column + ")";
    }
  }

  /**
   * The number of whole periods since 1970 began in UTC. It is negative before that.
   *
   * @param ofDates whether the column holds days, and not microseconds
   */
  record Time(Period period, boolean ofDates) implements KeyTransform {
    private static final long MICROS_PER_HOUR = 3_600_000_000L;

    public int apply(long value) {
      long hours = ofDates ? 24 * value : Math.floorDiv(value, MICROS_PER_HOUR);
      if (period == Period.HOURS || period == Period.DAYS) {
        return (int) (period == Period.HOURS ? hours : Math.floorDiv(hours, 24));
      }
      LocalDate day = LocalDate.ofEpochDay(Math.floorDiv(hours, 24));
      int years = day.getYear() - LocalDate.EPOCH.getYear();
      return period == Period.YEARS ? years : 12 * years + day.getMonthValue() - 1;
    }

    @Override
    public String describe(String column) {
      return period.label() + "(" + column + ")";
    }
  }

  /** The length of a {@link Time} partition. */
  enum Period {
    YEARS,
    MONTHS,
    DAYS,
    HOURS;

    public static Optional<Period> named(String name) {
      return Arrays.stream(values()).filter(each -> each.label().equalsIgnoreCase(name)).findAny();
    }

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
