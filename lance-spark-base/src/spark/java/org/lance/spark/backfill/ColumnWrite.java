package org.lance.spark.backfill;

import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.connector.distributions.Distribution;
import org.apache.spark.sql.connector.distributions.Distributions;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.SortDirection;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.write.DeltaBatchWrite;
import org.apache.spark.sql.connector.write.DeltaWrite;
import org.apache.spark.sql.connector.write.RequiresDistributionAndOrdering;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.catalyst.CachedResults;
import org.lance.spark.catalyst.SerializedValue;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.store.column.ColumnFiles;
import org.lance.spark.core.store.column.ColumnRewrite;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.write.WriteSpec;
import org.lance.spark.write.AutomaticZonemaps;
import org.lance.spark.write.CommitOrDiscard;
import org.lance.spark.write.WriteTarget;
import org.lance.spark.write.WriterFactory;

/**
 * A job that writes columns in place. It asks Spark to bring each fragment's rows to one task, in
 * order. That shuffle also spares a writer's second attempt from computing the values again.
 */
public final class ColumnWrite implements DeltaWrite, RequiresDistributionAndOrdering {
  private final TableMetadata table;
  private final ColumnRewrite rewrite;
  private final ColumnWriters writers;
  private final String remark;

  /**
   * Creates the write.
   *
   * @param rows the job's rows, which hold the columns under their own names
   * @param remark follows the description in EXPLAIN
   */
  public ColumnWrite(TableMetadata table, ColumnRewrite rewrite, StructType rows, String remark) {
    this.table = table;
    this.rewrite = rewrite;
    this.remark = remark;
    TableDefinition columns =
        new TableDefinition(
            new Schema(rewrite.columns()), Map.of(), table.definition().fileFormat(), false);
    this.writers =
        new ColumnWriters(
            rewrite.base(),
            WriterFactory.of(
                WriteTarget.creating(
                    TableMetadata.of(table.name(), columns), rewrite.base().location()),
                new WriteOptions(CaseInsensitiveStringMap.empty()),
                WriteSpec.FileLimits.NONE),
            names().stream().map(rows::fieldIndex).toList(),
            rewrite.kind() != ColumnRewrite.Kind.UPDATE);
  }

  @Override
  public String toString() {
    return description();
  }

  @Override
  public String description() {
    return "LanceWrite " + table.name() + ", writes the columns " + names() + " in place" + remark;
  }

  @Override
  public Distribution requiredDistribution() {
    return Distributions.clustered(new NamedReference[] {Expressions.column(Columns.FRAGMENT_ID)});
  }

  @Override
  public SortOrder[] requiredOrdering() {
    return new SortOrder[] {
      Expressions.sort(Expressions.column(Columns.ROW_ADDRESS), SortDirection.ASCENDING)
    };
  }

  @Override
  public DeltaBatchWrite toBatch() {
    return new CommitOrDiscard(writers, description()) {
      @Override
      protected void commit(List<SerializedValue> results) {
        try {
          rewrite.commit(
              filesOf(results), committed -> AutomaticZonemaps.refresh(table, committed));
        } finally {
          CachedResults.refresh(rewrite.base().location());
        }
      }

      @Override
      protected void discard(List<SerializedValue> results) {
        rewrite.discard(filesOf(results));
      }
    };
  }

  private List<String> names() {
    return rewrite.columns().stream().map(Field::getName).toList();
  }

  private static ColumnFiles filesOf(List<SerializedValue> results) {
    ColumnFiles all = new ColumnFiles();
    results.forEach(result -> all.addAll(result.deserialize(ColumnFiles.class)));
    return all;
  }
}
