package org.lance.spark.config;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.lance.spark.core.store.log.LogPosition;

/** The options of a table that is read as a stream. */
public record StreamOptions(LogPosition start, Optional<Long> maxRows, boolean skipsChanges) {
  private static final String START = "startingVersion";
  private static final String MAX_ROWS = "maxRowsPerTrigger";
  private static final String SKIP = "skipChangeCommits";

  private static final Map<String, String> UNSUPPORTED =
      Map.of(
          "startingTimestamp", "Write " + START + ".",
          "maxFilesPerTrigger", "Write " + MAX_ROWS + ".",
          "maxBytesPerTrigger", "Write " + MAX_ROWS + ".",
          "ignoreChanges", "Write " + SKIP + ".",
          "ignoreDeletes", "Write " + SKIP + ".",
          "readChangeFeed", "A stream has only the rows that are appended.");

  static StreamOptions of(OptionMap options) {
    options.rejectMisleading(List.of(START, MAX_ROWS, SKIP), UNSUPPORTED);
    return new StreamOptions(
        options.get(StreamOptions::parseStart, START).orElse(LogPosition.BEFORE_SNAPSHOT),
        options.get(Options::positiveLong, MAX_ROWS),
        options.get(Options::flag, SKIP).orElse(false));
  }

  private static LogPosition parseStart(String name, String text) {
    return text.strip().equalsIgnoreCase("latest")
        ? LogPosition.AFTER_LATEST
        : LogPosition.before(Options.positiveLong(name, text));
  }
}
