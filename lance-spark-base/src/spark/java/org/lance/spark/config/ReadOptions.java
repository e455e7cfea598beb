package org.lance.spark.config;

import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.core.store.Options;
import org.lance.spark.core.store.TableLocation;

/** The options of a read. Not a record, whose toString would print the storage secrets. */
public final class ReadOptions {
  private final OptionMap options;

  public ReadOptions(CaseInsensitiveStringMap options) {
    if (options.containsKey("timestampAsOf")) {
      throw new IllegalArgumentException(
          "timestampAsOf is not supported. Read a version by its number, with the option"
              + " 'version'.");
    }
    this.options = new OptionMap(options);
  }

  public TableLocation locate(TableLocation table) {
    return table.withOptions(options.storage());
  }

  public OptionalLong version() {
    return options
        .get(Options::positiveLong, "version", "versionAsOf")
        .map(OptionalLong::of)
        .orElse(OptionalLong.empty());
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
