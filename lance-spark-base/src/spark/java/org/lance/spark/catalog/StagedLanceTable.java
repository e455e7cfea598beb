package org.lance.spark.catalog;

import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.convert.TableProperties;
import org.lance.spark.core.store.commit.RowDeletions;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.write.LanceWriteBuilder;
import org.lance.spark.write.WriteTarget;

/**
 * A table that a statement is about to create or replace. Readers see nothing until its one commit.
 */
public final class StagedLanceTable extends BaseLanceTable implements StagedTable, SupportsWrite {
  private final WriteTarget target;
  private final Runnable onAbort;

  /**
   * Set at the first commit attempt. From then on the commit may have succeeded, so it must be
   * neither repeated nor undone.
   */
  private boolean commitAttempted;

  public StagedLanceTable(WriteTarget target) {
    this(target, () -> {});
  }

  /** Stages a table. {@code onAbort} runs if the statement fails before it tries to commit. */
  public StagedLanceTable(WriteTarget target, Runnable onAbort) {
    super(target.table());
    this.onAbort = onAbort;
    this.target = target.validating(attempt -> commitAttempted = true);
  }

  @Override
  public Set<TableCapability> capabilities() {
    return EnumSet.of(TableCapability.BATCH_WRITE, TableCapability.TRUNCATE);
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    Map<String, String> given = TableProperties.among(info.options(), schema());
    WriteTarget declared = given.isEmpty() ? target : targetWith(given);
    return new LanceWriteBuilder(
        declared.at(new WriteOptions(info.options()).locate(target.location())), info);
  }

  /** Spark passes the options of saveAsTable and writeTo to the write alone, not to the catalog. */
  private WriteTarget targetWith(Map<String, String> properties) {
    TableDefinition definition = TableDeclaration.withOptions(metadata(), properties);
    if (target.mode() instanceof WriteTarget.Mode.Replace && Snapshot.exists(target.location())) {
      definition = TableDeclaration.replacing(metadata().definition(), definition);
    }
    return new WriteTarget(
        TableMetadata.of(name(), definition),
        target.location(),
        target.mode(),
        target.validations());
  }

  /**
   * Commits an empty table, unless the statement had a query, whose write has already committed.
   */
  @Override
  public void commitStagedChanges() {
    if (!commitAttempted) {
      target.commit(WrittenFragments.NONE, new RowDeletions());
    }
  }

  @Override
  public void abortStagedChanges() {
    if (!commitAttempted) {
      onAbort.run();
    }
  }
}
