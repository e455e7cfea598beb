package org.lance.spark.command;

import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.config.NamedOptions;
import org.lance.spark.config.Options;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.index.IndexMethod;
import org.lance.spark.core.store.index.IndexRefresh;
import org.lance.spark.core.store.index.IndexRequest;
import org.lance.spark.core.store.index.Indexes;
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
      StructType schema = SparkSchemas.of(snapshot.schema());
      ColumnPath path =
          ColumnNames.resolve(schema, column)
              .orElseThrow(() -> ColumnNames.unknown(String.join(".", column), "to index", schema))
              .path();
      long fragments = snapshot.fragments().size();
      IndexRequest request =
          new IndexRequest(name, path, CreateIndexOptions.parse(method, options));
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
    public List<Row> run(NamedTable table) {
      Indexes.drop(table.snapshot(), name);
      return List.of();
    }
  }

  record OptimizeIndex(String name, NamedOptions options) implements Statement {
    private static final String RETRAIN = "retrain";

    @Override
    public List<Row> run(NamedTable table) {
      options.requireKnown("OPTIMIZE INDEX", List.of(RETRAIN));
      IndexRefresh indexes = new IndexRefresh(table.indexBuilder());
      if (options.flag(RETRAIN, false)) {
        indexes.retrain(table.snapshot(), name);
      } else {
        indexes.run(table.snapshot(), name);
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
                      index.columns().stream().map(ColumnPath::toString).toArray(),
                      index.type(),
                      (long) index.indexed().size(),
                      rowsOf(index.indexed()),
                      (long) index.unindexed().size(),
                      rowsOf(index.unindexed())))
          .toList();
    }

    private static long rowsOf(List<FragmentInfo> fragments) {
      return fragments.stream().mapToLong(FragmentInfo::liveRows).sum();
    }
  }
}
