package org.lance.spark.command;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.lance.spark.config.NamedOptions;
import org.lance.spark.config.Options;
import org.lance.spark.core.store.maintenance.Vacuum;

/**
 * {@code VACUUM}.
 *
 * @param retention versions older than this are deleted, unless the options give a version or a
 *     time
 */
record VacuumTable(Duration retention, NamedOptions options) implements Statement {
  private static final Duration DEFAULT_RETENTION = Duration.ofDays(7);
  private static final String BEFORE_VERSION = "before_version";
  private static final String BEFORE_TIME = "before_timestamp_millis";
  private static final String UNVERIFIED = "delete_unverified";
  private static final String ERROR_IF_TAGGED = "error_if_tagged_old_versions";

  static VacuumTable with(NamedOptions options) {
    return new VacuumTable(DEFAULT_RETENTION, options);
  }

  static VacuumTable retaining(String hours) {
    return new VacuumTable(
        Duration.ofHours(Options.integer("RETAIN", hours, 0, 1_000_000)),
        new NamedOptions(Map.of()));
  }

  @Override
  public String columns() {
    return "bytes_removed BIGINT, old_versions BIGINT";
  }

  @Override
  public List<Row> run(NamedTable table) {
    Vacuum.Removed removed = vacuum().run(table.snapshot());
    return List.of(RowFactory.create(removed.bytes(), removed.versions()));
  }

  private Vacuum vacuum() {
    options.requireKnown(
        "VACUUM", List.of(BEFORE_VERSION, BEFORE_TIME, UNVERIFIED, ERROR_IF_TAGGED));
    Optional<Long> version = options.get(BEFORE_VERSION, Options::positiveLong);
    return new Vacuum(
        version.orElse(null),
        options
            .get(BEFORE_TIME, (name, text) -> Options.integer(name, text, 0, Long.MAX_VALUE))
            .map(Instant::ofEpochMilli)
            .orElse(Instant.now().minus(version.isPresent() ? Duration.ZERO : retention)),
        options.get(UNVERIFIED, Options::flag).orElse(false),
        options.get(ERROR_IF_TAGGED, Options::flag).orElse(false));
  }
}
