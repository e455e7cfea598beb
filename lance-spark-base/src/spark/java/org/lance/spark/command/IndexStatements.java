package org.lance.spark.command;

import static java.util.stream.Collectors.joining;

import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.lance.spark.config.NamedOptions;
import org.lance.spark.config.Options;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.index.IndexMethod;
import org.lance.spark.core.store.index.IndexRefresh;
import org.lance.spark.core.store.index.IndexRequest;
import org.lance.spark.core.store.index.Indexes;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.FragmentInfo;

/** The statements about indexes. */
final class IndexStatements {
  private IndexStatements() {}

  record CreateIndex(String name, IndexMethod method, List<String> column, NamedOptions options)
      implements Statement {
    @Override
    public String columns() {
      return "fragments_indexed BIGINT, index_name STRING";
    }

    @Override
    public List<Row> run(NamedTable table) {
      Snapshot snapshot = table.snapshot();
      ColumnPath path = table.column(column, "to index");
      // It replaces an index on its column whose name differs only in case.
      String stored =
          snapshot.indexSegmentsOn(path).stream()
              .map(IndexSegment::name)
              .filter(Indexes.nameOf(snapshot, name)::equals)
              .findAny()
              .orElse(name);
      long fragments = snapshot.fragments().size();
      IndexRequest request =
          new IndexRequest(stored, path, CreateIndexOptions.parse(method, options));
      int maxSegments =
          options
              .get(CreateIndexOptions.NUM_SEGMENTS, Options::positiveInt)
              .orElse(Integer.MAX_VALUE);
      if (!options.flag(CreateIndexOptions.TRAIN, true)) {
        request.commitEmpty(snapshot);
        return List.of(RowFactory.create(0L, name));
      }
      table.indexBuilder().withMaxSegments(maxSegments).run(request, snapshot);
      return List.of(RowFactory.create(fragments, name));
    }
  }

  record DropIndex(String name) implements Statement {
    @Override
    public String columns() {
      return "index_name STRING, status STRING";
    }

    @Override
    public List<Row> run(NamedTable table) {
      String stored = Indexes.nameOf(table.snapshot(), name);
      Indexes.drop(table.snapshot(), stored);
      return List.of(RowFactory.create(stored, "dropped"));
    }
  }

  record OptimizeIndex(String name, NamedOptions options) implements Statement {
    private static final String RETRAIN = "retrain";

    @Override
    public List<Row> run(NamedTable table) {
      options.requireKnown("OPTIMIZE INDEX", List.of(RETRAIN));
      IndexRefresh indexes = new IndexRefresh(table.indexBuilder());
      String stored = Indexes.nameOf(table.snapshot(), name);
      if (options.flag(RETRAIN, false)) {
        indexes.retrain(table.snapshot(), stored);
      } else {
        indexes.run(table.snapshot(), stored);
      }
      return List.of();
    }
  }

  record ShowIndexes() implements Statement {
    @Override
    public String columns() {
      return "name STRING, fields ARRAY<STRING>, index_type STRING, num_indexed_fragments BIGINT,"
          + " num_indexed_rows BIGINT, num_unindexed_fragments BIGINT, num_unindexed_rows"
          + " BIGINT";
    }

    @Override
    public List<Row> run(NamedTable table) {
      return Indexes.list(table.snapshot()).stream()
          .map(
              index ->
                  RowFactory.create(
                      index.name(),
                      index.columns().stream().map(ShowIndexes::spelt).toArray(),
                      index.type(),
                      (long) index.indexed().size(),
                      rowsOf(index.indexed()),
                      (long) index.unindexed().size(),
                      rowsOf(index.unindexed())))
          .toList();
    }

    private static String spelt(ColumnPath column) {
      return column.names().stream()
          .map(part -> part.contains(".") ? ColumnNames.quoted(part) : part)
          .collect(joining("."));
    }

    private static long rowsOf(List<FragmentInfo> fragments) {
      return fragments.stream().mapToLong(FragmentInfo::liveRows).sum();
    }
  }
}
