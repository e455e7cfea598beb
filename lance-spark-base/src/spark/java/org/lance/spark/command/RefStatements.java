package org.lance.spark.command;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.lance.spark.catalyst.CachedResults;
import org.lance.spark.core.store.commit.Branches;
import org.lance.spark.core.store.maintenance.AsOf;
import org.lance.spark.core.store.maintenance.Refs;
import org.lance.spark.core.store.table.TableLocation;

/** The statements about tags and branches. */
final class RefStatements {
  private RefStatements() {}

  enum Kind {
    TAG,
    BRANCH
  }

  /** {@code asOf} is empty for the latest version. It is parsed once parameters have values. */
  record Create(Kind kind, String name, boolean ifMissing, Optional<Supplier<AsOf>> asOf)
      implements Statement {
    @Override
    public String columns() {
      return "name STRING";
    }

    @Override
    public List<Row> run(NamedTable table) {
      Refs refs = new Refs(table.snapshot());
      AsOf version = asOf.map(Supplier::get).orElse(new AsOf.Version(table.snapshot().version()));
      if (kind == Kind.TAG) {
        refs.createTag(name, version, ifMissing);
      } else {
        refs.createBranch(name, version, ifMissing);
      }
      return List.of(RowFactory.create(name));
    }
  }

  record Drop(Kind kind, String name, boolean ifPresent) implements Statement {
    @Override
    public String columns() {
      return "name STRING";
    }

    @Override
    public List<Row> run(NamedTable table) {
      Refs refs = new Refs(table.snapshot());
      if (kind == Kind.TAG) {
        refs.dropTag(name, ifPresent);
      } else {
        TableLocation branch = Branches.locationOf(table.snapshot(), name);
        refs.dropBranch(name, ifPresent);
        CachedResults.refresh(branch);
      }
      return List.of(RowFactory.create(name));
    }
  }

  record ShowTags() implements Statement {
    @Override
    public String columns() {
      return "name STRING, version BIGINT, branch STRING, created_at BIGINT, updated_at BIGINT,"
          + " manifest_size INT";
    }

    @Override
    public List<Row> run(NamedTable table) {
      return new Refs(table.snapshot())
          .tags().stream()
              .map(
                  tag ->
                      RowFactory.create(
                          tag.name(),
                          tag.version(),
                          tag.branch().orElse(null),
                          tag.createdAt().map(Instant::getEpochSecond).orElse(null),
                          tag.updatedAt().map(Instant::getEpochSecond).orElse(null),
                          tag.manifestBytes()))
              .toList();
    }
  }

  record ShowBranches() implements Statement {
    @Override
    public String columns() {
      return "name STRING, parent_branch STRING, parent_version BIGINT, created_at BIGINT,"
          + " manifest_size INT";
    }

    @Override
    public List<Row> run(NamedTable table) {
      return new Refs(table.snapshot())
          .branches().stream()
              .map(
                  branch ->
                      RowFactory.create(
                          branch.name(),
                          branch.parent().orElse(null),
                          branch.parentVersion(),
                          branch.epochSecond(),
                          branch.manifestBytes()))
              .toList();
    }
  }
}
