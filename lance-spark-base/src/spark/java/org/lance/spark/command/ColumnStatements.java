package org.lance.spark.command;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.StructField;
import org.lance.spark.backfill.Backfill;
import org.lance.spark.convert.ArrowSchemas;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.column.ColumnRewrite;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.write.ColumnChanges;

/** The statements about columns that Spark does not have. */
final class ColumnStatements {
  private ColumnStatements() {}

  /**
   * {@code ADD COLUMNS ... FROM} if the columns are new, and else {@code UPDATE COLUMNS ... FROM}.
   */
  record Fill(boolean areNew, List<String> names, List<String> view) implements Statement {
    @Override
    public List<Row> run(NamedTable table) {
      Dataset<Row> values =
          table.spark().table(view.stream().map(ColumnNames::quoted).collect(joining(".")));
      if (ColumnNames.find(values.schema(), Columns.ROW_ADDRESS)
          .filter(address -> address.dataType() instanceof LongType)
          .isEmpty()) {
        throw new IllegalArgumentException(
            String.join(".", view)
                + " needs a BIGINT column _rowaddr, to say which row gets each value. Select it"
                + " from the table.");
      }
      TableMetadata metadata = table.metadata();
      List<Field> columns = new ArrayList<>();
      for (String name : names) {
        if (columns.stream().anyMatch(column -> ColumnNames.same(column.getName(), name))) {
          throw new IllegalArgumentException(
              "The column " + name + " is named twice. Name it once.");
        }
        StructField given =
            ColumnNames.find(values.schema(), name)
                .orElseThrow(
                    () ->
                        ColumnNames.unknown(name, "in " + String.join(".", view), values.schema()));
        columns.add(areNew ? newColumn(metadata, name, given) : oldColumn(metadata, name));
      }
      Backfill.run(
          table.name(),
          table.snapshot(),
          columns,
          areNew ? ColumnRewrite.Kind.ADD : ColumnRewrite.Kind.UPDATE,
          values);
      return List.of();
    }

    private static Field newColumn(TableMetadata table, String name, StructField given) {
      if (ColumnNames.find(table.schema(), name).isPresent()) {
        throw new IllegalArgumentException(
            table.name()
                + " has a column "
                + name
                + " already. Write UPDATE COLUMNS to change it.");
      }
      return ArrowSchemas.column(
          new StructField(name, given.dataType(), true, given.metadata())
              .clearCurrentDefaultValue(),
          table.definition().properties(),
          table.definition().fileFormat());
    }

    private static Field oldColumn(TableMetadata table, String name) {
      String stored =
          ColumnNames.find(table.schema(), name)
              .orElseThrow(() -> ColumnNames.unknown(name, "to update", table.schema()))
              .name();
      if (table.partitionSpec().sourceColumns().contains(stored)) {
        throw new IllegalArgumentException(
            "The table is partitioned by "
                + stored
                + ", so a change of it moves rows. Use UPDATE or MERGE.");
      }
      return table.definition().schema().findField(stored);
    }
  }

  record SetPrimaryKey(List<String> names) implements Statement {
    @Override
    public String columns() {
      return "status STRING, primary_key_columns STRING";
    }

    @Override
    public List<Row> run(NamedTable table) {
      List<ColumnPath> columns =
          names.stream().map(name -> table.column(List.of(name), "for the primary key")).toList();
      new ColumnChanges(table.snapshot()).setPrimaryKey(columns);
      return List.of(
          RowFactory.create("OK", columns.stream().map(ColumnPath::root).collect(joining(", "))));
    }
  }
}
