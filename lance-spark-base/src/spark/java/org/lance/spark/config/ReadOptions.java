package org.lance.spark.config;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.core.store.maintenance.AsOf;
import org.lance.spark.core.store.table.TableLocation;

/** The options of a read. Not a record, whose toString would print the storage secrets. */
public final class ReadOptions {
  // The connector sets these options, not the user.
  public static final String STABLE_SPLITS = "__lance_stable_splits";
  public static final String USE = "__lance_use";

  /** What a query does with a scan's rows. */
  public enum Use {
    JOIN,
    /** A window, or a sort within partitions. */
    ORDER,
    OTHER
  }

  private static final List<String> CHOOSING_ROWS =
      List.of("version", "versionAsOf", "timestampAsOf", OptionMap.BRANCH);
  private static final Map<String, String> UNSUPPORTED =
      Map.of(
          "nearest",
          "Search vectors with a NEAREST join or kNearestJoin.",
          "fullTextQuery",
          "Filter the text with WHERE.",
          "tag",
          "Give the tag as the option version.",
          "asOfVersion",
          "Write versionAsOf.",
          "snapshot-id",
          "Write versionAsOf.",
          "asOfTimestamp",
          "Write timestampAsOf.");

  private final OptionMap options;
  private final boolean hasCatalog;

  public ReadOptions(CaseInsensitiveStringMap options) {
    this(options, true);
  }

  public ReadOptions(CaseInsensitiveStringMap options, boolean hasCatalog) {
    this.hasCatalog = hasCatalog;

    this.options = new OptionMap(options);
    this.options.rejectMisleading(CHOOSING_ROWS, UNSUPPORTED);
  }

  public TableLocation locate(TableLocation table) {
    return options.locate(table);
  }

  public Optional<String> branch() {
    return options.branch();
  }

  /** The version that the options name by its number, a name or a time. Empty for the latest. */
  public Optional<AsOf> asOf() {
    Optional<AsOf> version =
        options.get((name, text) -> TimeTravel.versionOrName(text), "version", "versionAsOf");
    Optional<AsOf> time = options.get(TimeTravel::time, "timestampAsOf");
    if (version.isPresent() && time.isPresent()) {
      throw new IllegalArgumentException("Give a version or timestampAsOf, but not both.");
    }
    return version.or(() -> time);
  }

  /** Returns the error for a change through a view whose options choose what it reads. */
  public static IllegalArgumentException choosesAnotherTable() {
    return new IllegalArgumentException(
        "This statement does not take the option branch, version or timestampAsOf, also from a"
            + " view. Name the table itself, or a branch as <table>.branch_<name>.");
  }

  /** Whether the query's result depends on which rows each task reads. */
  public boolean needsStableSplits() {
    return options.get(Options::flag, STABLE_SPLITS).orElse(false);
  }

  /** Empty without the extension, and for a table that is not partitioned. */
  public Optional<Use> use() {
    return options.get((name, text) -> Use.valueOf(text), USE);
  }

  /**
   * Whether Spark cannot find the table's partition transforms, which the extension would lend it.
   */
  public boolean lacksFunctions() {
    return !hasCatalog && use().isEmpty();
  }

  /** Parses the options that only a stream has. */
  public StreamOptions ofStream() {
    return StreamOptions.of(options);
  }

  public Optional<Integer> batchRows() {
    return options.get(Options::positiveInt, "batch_size");
  }

  public boolean pushesFilters() {
    return options.get(Options::flag, "pushDownFilters").orElse(true);
  }

  public boolean pushesTopN() {
    return options.get(Options::flag, "topN_push_down").orElse(true);
  }

  public boolean usesScalarIndexes() {
    return options.get(Options::flag, "use_scalar_index").orElse(true);
  }
}
