package org.lance.spark.backfill;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.StatementVersions;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.store.column.ColumnRewrite;
import org.lance.spark.core.store.commit.NewerFeatures;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.write.ColumnChanges;
import org.lance.spark.shim.DataFrameShim;

/**
 * Fills columns from a DataFrame that has their values and each row's {@code _rowaddr}.
 *
 * <p>It runs as an INSERT by name into this stand-in table, so Spark casts and checks the values,
 * and the DataFrame and the write see one version of the real table.
 */
public final class Backfill implements SupportsWrite {
  private final TableMetadata table;
  private final TableLocation location;
  private final List<Field> columns;
  private final ColumnRewrite.Kind kind;

  private Backfill(
      TableMetadata table, TableLocation location, List<Field> columns, ColumnRewrite.Kind kind) {
    this.table = table;
    this.location = location;
    this.columns = columns;
    this.kind = kind;
  }

  public static void run(
      String name,
      Snapshot table,
      List<Field> columns,
      ColumnRewrite.Kind kind,
      Dataset<Row> values) {
    NewerFeatures.requireWritable(table);
    AddressOrigin.require(table, values.queryExecution().analyzed());
    TableMetadata metadata = TableMetadata.of(name, table.definition());
    ColumnChanges changes = new ColumnChanges(table);
    if (kind != ColumnRewrite.Kind.UPDATE) {
      changes.requireAddable(columns);
      metadata.requireAddable(columns);
    }
    Column address = functions.col(Columns.ROW_ADDRESS).cast(DataTypes.LongType);
    Dataset<Row> rows =
        values.select(
            Stream.concat(
                    columns.stream()
                        .map(column -> functions.col(ColumnNames.quoted(column.getName()))),
                    Stream.of(
                        address.as(Columns.ROW_ADDRESS),
                        functions.shiftright(address, Integer.SIZE).as(Columns.FRAGMENT_ID)))
                .toArray(Column[]::new));
    Backfill target = new Backfill(metadata, table.location(), columns, kind);
    DataFrameShim.of(
        values.sparkSession(), Relations.appendByName(target, rows.queryExecution().analyzed()));
  }

  @Override
  public String name() {
    return table.name();
  }

  @Override
  public StructType schema() {
    return SparkSchemas.declared(new Schema(columns))
        .add(Columns.ROW_ADDRESS, DataTypes.LongType)
        .add(Columns.FRAGMENT_ID, DataTypes.LongType);
  }

  @Override
  public Set<TableCapability> capabilities() {
    return EnumSet.of(TableCapability.BATCH_WRITE);
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    try (Snapshot base = StatementVersions.open(location)) {
      if (!base.schema().equals(table.definition().schema())) {
        throw StoreException.Conflict.of(location, "changed the columns");
      }
      Write write =
          new ColumnWrite(table, new ColumnRewrite(base.ref(), columns, kind), schema(), "");
      return new WriteBuilder() {
        @Override
        public Write build() {
          return write;
        }
      };
    }
  }
}
