package org.lance.spark.command;

import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.lance.spark.catalyst.CachedResults;
import org.lance.spark.config.TimeTravel;
import org.lance.spark.core.store.maintenance.History;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.write.ExternalMark;

/** The statements about versions. */
final class HistoryStatements {
  private HistoryStatements() {}

  record ShowVersions() implements Statement {
    @Override
    public String columns() {
      return "version BIGINT, committed_at TIMESTAMP, num_rows BIGINT, num_fragments BIGINT";
    }

    @Override
    public List<Row> run(NamedTable table) {
      return new History(table.snapshot())
          .versions().stream()
              .map(
                  entry ->
                      RowFactory.create(
                          entry.version(), entry.committedAt(), entry.rows(), entry.fragments()))
              .toList();
    }
  }

  /**
   * {@code RESTORE}. {@code asOf} is a time if {@code byTime}, and otherwise a version or a tag.
   */
  record Restore(boolean byTime, String asOf) implements Statement {
    @Override
    public String columns() {
      return "restored_version BIGINT, new_version BIGINT";
    }

    @Override
    public List<Row> run(NamedTable table) {
      History history = new History(table.snapshot());
      long version =
          history.existingVersion(
              byTime ? TimeTravel.time("TIMESTAMP AS OF", asOf) : TimeTravel.versionOrName(asOf));
      TableRef restored = history.restore(version);
      // The old version may lack the external mark, which keeps DROP TABLE from deleting the files.
      if (ExternalMark.isSet(table.snapshot().properties())) {
        ExternalMark.commit(restored);
      }
      CachedResults.refresh(restored.location());
      return List.of(RowFactory.create(version, restored.version()));
    }
  }
}
