package org.lance.spark.config;

import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.unsafe.types.UTF8String;
import org.lance.spark.core.store.maintenance.AsOf;

/** Parses the ways in which a user names a past version. */
public final class TimeTravel {
  private TimeTravel() {}

  /** Parses a number, or the name of a tag or a branch. */
  public static AsOf versionOrName(String text) {
    // Empty text and negative numbers count as numbers, to be reported as a bad version.
    return text.strip().matches("-?\\d*")
        ? new AsOf.Version(Options.positiveLong("A version", text))
        : new AsOf.Name(text);
  }

  /** Parses a time as CAST does: in the session's time zone, unless the text has its own. */
  public static AsOf time(String optionName, String text) {
    scala.Option<Object> micros =
        DateTimeUtils.stringToTimestamp(
            UTF8String.fromString(text),
            DateTimeUtils.getZoneId(SQLConf.get().sessionLocalTimeZone()));
    if (micros.isEmpty()) {
      throw Options.invalid(optionName, text, "a time such as 2026-01-31 12:00:00");
    }
    return new AsOf.Time(DateTimeUtils.microsToInstant((Long) micros.get()));
  }
}
