package org.lance.spark.write;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.spark.catalyst.CachedResults;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.RowDeletions;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.write.FileLayout;
import org.lance.spark.core.store.write.LabelledFiles;
import org.lance.spark.core.store.write.ReplacedRows;
import org.lance.spark.core.store.write.TableFolder;
import org.slf4j.LoggerFactory;

/**
 * The table that a job writes to, and how the written rows change that table.
 *
 * @param validations extra checks that each attempt of the job's commit must pass
 */
public record WriteTarget(
    TableMetadata table, TableLocation location, Mode mode, List<Commit.Validation> validations) {
  /** What happens to the table's existing rows. */
  public sealed interface Mode {
    /** There is no table yet. */
    record Create() implements Mode {}

    /** The table's columns, properties and rows are all replaced. */
    record Replace() implements Mode {}

    /** The table keeps the columns of {@code base}. */
    sealed interface Existing extends Mode {
      TableRef base();
    }

    /** The rows of {@code base} stay, except those that the tasks delete. */
    record Append(TableRef base) implements Existing {}

    /** Some of the rows of {@code base} are replaced. */
    record Overwrite(TableRef base, ReplacedRows rows) implements Existing {}

    /** The rows are a batch of a stream. */
    record Streamed(TableRef base, WriteOptions.StreamBatch batch) implements Existing {}
  }

  public static WriteTarget creating(TableMetadata table, TableLocation location) {
    return new WriteTarget(table, location, new Mode.Create(), List.of());
  }

  public static WriteTarget replacing(TableMetadata table, TableLocation location) {
    return new WriteTarget(table, location, new Mode.Replace(), List.of());
  }

  public static WriteTarget appending(TableMetadata table, TableRef base) {
    return new WriteTarget(table, base.location(), new Mode.Append(base), List.of());
  }

  /**
   * Returns the target of a DELETE. It has no columns, so a DELETE also works on a table with a
   * column that the connector cannot write.
   */
  public static WriteTarget deleting(TableMetadata table, TableRef base) {
    TableDefinition stored = table.definition();
    TableDefinition noColumns =
        new TableDefinition(
            new Schema(List.of()), Map.of(), stored.fileFormat(), stored.stableRowIds());
    return appending(TableMetadata.of(table.name(), noColumns), base);
  }

  /** Returns the target with other storage options, or on a branch. It must have no base. */
  public WriteTarget at(TableLocation other) {
    return new WriteTarget(table, other, mode, validations);
  }

  public WriteTarget validating(Commit.Validation validation) {
    return new WriteTarget(
        table, location, mode, Stream.concat(validations.stream(), Stream.of(validation)).toList());
  }

  /** Turns an append into an overwrite of some rows. */
  WriteTarget overwriting(ReplacedRows rows) {
    return new WriteTarget(
        table, location, new Mode.Overwrite(((Mode.Append) mode).base(), rows), validations);
  }

  /** Turns an append into a batch of a stream. */
  WriteTarget streaming(WriteOptions.StreamBatch batch) {
    return new WriteTarget(
        table, location, new Mode.Streamed(((Mode.Append) mode).base(), batch), validations);
  }

  /** Whether the new fragments are added to the existing table, and so must use its field ids. */
  boolean keepsSchema() {
    return mode instanceof Mode.Existing;
  }

  FileLayout fileLayout() {
    LabelledFiles.requireSupported(
        table.definition().schema().getFields(), table.definition().fileFormat());
    return mode instanceof Mode.Existing existing
        ? existing.base().read(FileLayout::of)
        : FileLayout.of(table.definition());
  }

  /** Commits what the tasks have written and deleted, then refreshes the table's zonemaps. */
  public void commit(WrittenFragments written, RowDeletions deleted) {
    if (mode instanceof Mode.Streamed streamed
        && !streamed.batch().isComplete()
        && written.rows() == 0) {
      return;
    }
    Commit commit =
        describe(written)
            .delete(deleted, SparkJobs.active())
            .ifRefused(() -> TableFolder.discard(location, written));
    validations.forEach(commit::validate);
    try {
      commit.then(committed -> AutomaticZonemaps.refresh(table, committed));
      if (!(mode instanceof Mode.Streamed streamed)) {
        commit.send();
      } else if (!streamed.batch().epoch().commitOnce(commit)) {
        LoggerFactory.getLogger(WriteTarget.class)
            .warn(
                "{} already has batch {} of this query, which is not written again.",
                table.name(),
                streamed.batch().epoch().number());
      }
    } finally {
      // A commit that seems to have failed may have landed.
      CachedResults.refresh(location);
    }
  }

  private Commit describe(WrittenFragments written) {
    if (mode instanceof Mode.Overwrite overwrite) {
      return overwrite.rows().replaceWith(overwrite.base(), written, SparkJobs.active());
    }
    if (mode instanceof Mode.Streamed streamed) {
      return (streamed.batch().isComplete()
              ? Commit.replacingRows(streamed.base())
              : Commit.overwritingRows(streamed.base()))
          .add(written);
    }
    if (mode instanceof Mode.Append append) {
      return Commit.changingRows(append.base()).add(written);
    }
    return mode instanceof Mode.Create
        ? Commit.creating(location, table.definition()).add(written)
        : Commit.replacing(location, table.definition()).add(written);
  }
}
