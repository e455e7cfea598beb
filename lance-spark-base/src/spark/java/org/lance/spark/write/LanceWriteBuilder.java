package org.lance.spark.write;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.SupportsDynamicOverwrite;
import org.apache.spark.sql.connector.write.SupportsOverwriteV2;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.connector.write.streaming.StreamingWrite;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.Conditions;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.store.write.ReplacedRows;

/** Chooses between adding to a table's rows and replacing some or all of them. */
public final class LanceWriteBuilder implements SupportsOverwriteV2, SupportsDynamicOverwrite {
  private final WriteOptions options;
  private final LogicalWriteInfo info;
  private final WriteTarget given;
  private WriteTarget target;

  public LanceWriteBuilder(WriteTarget target, LogicalWriteInfo info) {
    this.given = target;
    this.target = target;
    this.info = info;
    this.options = new WriteOptions(info.options());
  }

  @Override
  public WriteBuilder truncate() {
    if (optionAsksFor(WriteOptions.OverwriteMode.DYNAMIC)) {
      return overwriteDynamicPartitions();
    }
    if (target.keepsSchema()) {
      target = WriteTarget.replacing(target.table(), target.location());
    }
    return this;
  }

  @Override
  public WriteBuilder overwrite(Predicate[] predicates) {
    if (optionAsksFor(WriteOptions.OverwriteMode.DYNAMIC)) {
      throw new IllegalArgumentException(
          "The option "
              + WriteOptions.OVERWRITE_OPTION
              + " is dynamic, but this overwrite has a condition or a PARTITION clause. Leave one"
              + " of them out.");
    }
    Optional<Condition> rows =
        new Conditions(target.table().definition().schema()).exactly(List.of(predicates));
    if (rows.isEmpty()) {
      throw new IllegalArgumentException(
          "Lance cannot tell exactly which rows of "
              + target.table().name()
              + " to overwrite. Give a condition that"
              + " compares columns with literals, in at most 1,024 terms.");
    }
    target = target.overwriting(new ReplacedRows.Matching(rows.get()));
    return this;
  }

  @Override
  public WriteBuilder overwriteDynamicPartitions() {
    // Spark has dropped any PARTITION clause by now, so it is unknown what a static overwrite would
    // replace.
    if (optionAsksFor(WriteOptions.OverwriteMode.STATIC)) {
      throw new IllegalArgumentException(
          "The option "
              + WriteOptions.OVERWRITE_OPTION
              + " is static, but Spark has planned a dynamic overwrite. Leave the option out, and"
              + " set "
              + WriteOptions.OVERWRITE_MODE
              + " to static.");
    }
    target = target.overwriting(new WrittenPartitions(target.table().partitionSpec()));
    return this;
  }

  @Override
  public Write build() {
    options.writeMode().ifPresent(this::requireAgreement);
    boolean isComplete = !(target.mode() instanceof WriteTarget.Mode.Append);
    return new LanceWrite(options.streamBatch().map(target::streaming).orElse(target), options) {
      @Override
      public StreamingWrite toStreaming() {
        return new StreamWrite(given, info, isComplete);
      }
    };
  }

  /** A write that creates its table does the same in any mode. */
  private void requireAgreement(WriteOptions.WriteMode stated) {
    boolean appends = target.mode() instanceof WriteTarget.Mode.Append;
    if (stated != (appends ? WriteOptions.WriteMode.APPEND : WriteOptions.WriteMode.OVERWRITE)
        && !(target.mode() instanceof WriteTarget.Mode.Create)) {
      throw new IllegalArgumentException(
          "The option write_mode is "
              + stated.name().toLowerCase(Locale.ROOT)
              + ", but this write "
              + (appends ? "appends" : "overwrites")
              + ". Leave the option out, and choose with the save mode.");
    }
  }

  /** Spark picks the kind of overwrite by the session's setting alone, and ignores the option. */
  private boolean optionAsksFor(WriteOptions.OverwriteMode mode) {
    return target.keepsSchema()
        && target.table().partitionSpec().isPartitioned()
        && options.overwriteMode().equals(Optional.of(mode));
  }
}
