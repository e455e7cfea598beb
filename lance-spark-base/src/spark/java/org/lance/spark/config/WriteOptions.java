package org.lance.spark.config;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.core.store.log.Epoch;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.write.WriteSpec;

/** The options of a write. Not a record, whose toString would print the storage secrets. */
public final class WriteOptions {
  public static final String OVERWRITE_OPTION = "partitionOverwriteMode";
  public static final String OVERWRITE_MODE = "spark.sql.sources.partitionOverwriteMode";

  /** The sink of a path sets this option, not the user; see {@link StreamBatch}. */
  public static final String STREAM_BATCH = "__lance_stream_batch";

  /** A batch of a stream. In complete mode, its rows replace the table's. */
  public record StreamBatch(Epoch epoch, boolean isComplete) {
    public String asOption() {
      return epoch.query() + "/" + epoch.number() + "/" + isComplete;
    }

    private static StreamBatch parse(String name, String text) {
      String[] parts = text.split("/", -1);
      return new StreamBatch(
          new Epoch(parts[0], Long.parseLong(parts[1])), Boolean.parseBoolean(parts[2]));
    }
  }

  /** Whether an overwrite replaces the whole table, or only the partitions that get rows. */
  public enum OverwriteMode {
    STATIC,
    DYNAMIC
  }

  /** The values of {@code write_mode}, with which other connectors choose what a write does. */
  public enum WriteMode {
    CREATE,
    APPEND,
    OVERWRITE
  }

  private static final String WRITE_MODE = "write_mode";

  private static final String ONLY_LATEST = "A write changes the table's latest version.";

  private static final Map<String, String> UNSUPPORTED =
      Map.of(
          "version",
          ONLY_LATEST,
          "versionAsOf",
          ONLY_LATEST,
          "timestampAsOf",
          ONLY_LATEST,
          "tag",
          "Write first, and then use ALTER TABLE ... CREATE TAG.",
          "replaceWhere",
          "Use writeTo(table).overwrite(condition).",
          "data_storage_version",
          "Write file_format_version.");

  private final OptionMap options;

  public WriteOptions(CaseInsensitiveStringMap options) {
    this.options = new OptionMap(options);
    this.options.rejectMisleading(
        List.of(OVERWRITE_OPTION, WRITE_MODE, OptionMap.BRANCH), UNSUPPORTED);
  }

  public TableLocation locate(TableLocation table) {
    return options.locate(table);
  }

  public TableLocation withStorageOptions(TableLocation table) {
    return options.withStorageOptions(table);
  }

  public Optional<String> branch() {
    return options.branch();
  }

  public Optional<StreamBatch> streamBatch() {
    return options.get(StreamBatch::parse, STREAM_BATCH);
  }

  /** Whether the table that a write makes stores its strings and binaries with 64-bit offsets. */
  public boolean usesLargeTypes() {
    return options.get(Options::flag, "use_large_var_types").orElse(false);
  }

  public WriteSpec.FileLimits fileLimits() {
    WriteSpec.FileLimits defaults = WriteSpec.FileLimits.DEFAULT;
    return new WriteSpec.FileLimits(
        options
            .get(Options::positiveInt, "max_row_per_file", "max_rows_per_file")
            .orElse(defaults.rowsPerFile()),
        options.get(Options::positiveInt, "max_rows_per_group").orElse(defaults.rowsPerGroup()),
        options.get(Options::positiveLong, "max_bytes_per_file").orElse(defaults.bytesPerFile()));
  }

  /**
   * Whether an overwrite is dynamic. As with Spark's file sources, the option wins over the
   * session's setting.
   */
  public boolean overwritesOnlyItsPartitions() {
    return overwriteMode()
            .orElseGet(
                () ->
                    Options.choice(
                        OVERWRITE_MODE,
                        SQLConf.get().getConfString(OVERWRITE_MODE),
                        OverwriteMode.class))
        == OverwriteMode.DYNAMIC;
  }

  /** The mode that the write's own option asks for. */
  public Optional<OverwriteMode> overwriteMode() {
    return options.get(
        (name, text) -> Options.choice(name, text, OverwriteMode.class), OVERWRITE_OPTION);
  }

  /** What the option {@code write_mode} says that the write does. It cannot change that. */
  public Optional<WriteMode> writeMode() {
    return options.get((name, text) -> Options.choice(name, text, WriteMode.class), WRITE_MODE);
  }

  public int batchRows() {
    return options.get(Options::positiveInt, "batch_size").orElse(8192);
  }

  /**
   * Returns the most bytes in a batch. It is capped, because a batch's offsets are 32 bits wide.
   */
  public long batchBytes() {
    return Math.min(
        1L << 30, options.get(Options::positiveLong, "max_batch_bytes").orElse(16L << 20));
  }
}
