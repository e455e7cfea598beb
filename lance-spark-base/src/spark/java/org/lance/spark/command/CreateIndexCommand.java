package org.lance.spark.command;

import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.IndexMethod;
import org.lance.spark.core.store.IndexRequest;
import org.lance.spark.core.store.Snapshot;

/** {@code ALTER TABLE ... CREATE INDEX}. */
public final class CreateIndexCommand extends LanceCommand {
  /** The statement as it was written. */
  public record Statement(
      List<String> table,
      String name,
      IndexMethod method,
      List<String> column,
      Map<String, String> options) {}

  private final Statement statement;

  public CreateIndexCommand(Statement statement) {
    super(
        new StructType()
            .add("fragments_indexed", DataTypes.LongType)
            .add("index_name", DataTypes.StringType));
    this.statement = statement;
  }

  @Override
  protected List<Object> elements() {
    return List.of(statement);
  }

  @Override
  public scala.collection.immutable.List<Row> run(SparkSession spark) {
    try (Snapshot table = Snapshot.latest(locate(spark, statement.table()))) {
      StructType schema = SparkSchemas.of(table.schema());
      ColumnPath column =
          ColumnNames.resolve(schema, statement.column())
              .orElseThrow(
                  () ->
                      ColumnNames.unknown(String.join(".", statement.column()), "to index", schema))
              .path();
      long fragments =
          new IndexRequest(statement.name(), statement.method(), column, statement.options())
              .build(table);
      return Scala.listOf(RowFactory.create(fragments, statement.name()));
    }
  }
}
