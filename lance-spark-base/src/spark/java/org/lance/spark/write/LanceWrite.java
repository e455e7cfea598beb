package org.lance.spark.write;

import org.lance.spark.catalyst.Parcel;

import java.util.Arrays;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.connector.distributions.Distribution;
import org.apache.spark.sql.connector.distributions.Distributions;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.SortDirection;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.RequiresDistributionAndOrdering;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.ArrowColumns;
import org.lance.spark.convert.BatchBuilder;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.core.store.Columns;
import org.lance.spark.core.store.WriteSpec;
import org.lance.spark.core.store.WrittenFragments;

/** One job's write. For a partitioned table it asks Spark to bring each key's rows together. */
final class LanceWrite implements RequiresDistributionAndOrdering {
  private final WriteTarget target;
  private final NamedReference[] keys;
  private final WriterFactory writers;

  LanceWrite(WriteTarget target, WriteOptions options) {
    List<String> partitionColumns = target.partitionColumns();
    WriteSpec spec =
        WriteSpec.of(
            options.locate(target.location()),
            target.definition(),
            target.appends(),
            options.fileLimits());
    Schema schema = target.definition().schema();
    schema.getFields().stream()
        .filter(field -> !Columns.isBlob(field))
        .forEach(field -> ArrowColumns.requireReadable(field, field.getName()));
    // Refuses a column that cannot be written before any task starts.
    new BatchBuilder(schema, spec.storesNullStructs()).close();
    this.target = target;
    this.keys =
        partitionColumns.stream()
            .map(column -> Expressions.column(ColumnNames.quoted(column)))
            .toArray(NamedReference[]::new);
    this.writers =
        new WriterFactory(spec, partitionColumns, options.batchRows(), options.batchBytes());
  }

  @Override
  public String description() {
    return "LanceWrite " + target.name();
  }

  @Override
  public Distribution requiredDistribution() {
    return keys.length == 0 ? Distributions.unspecified() : Distributions.clustered(keys);
  }

  /** Lets adaptive execution spread a hot key over several tasks. */
  @Override
  public boolean distributionStrictlyRequired() {
    return false;
  }

  @Override
  public SortOrder[] requiredOrdering() {
    return Arrays.stream(keys)
        .map(key -> Expressions.sort(key, SortDirection.ASCENDING))
        .toArray(SortOrder[]::new);
  }

  @Override
  public BatchWrite toBatch() {
    return new BatchWrite() {
      @Override
      public DataWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
        return writers;
      }

      /** Only the one attempt of each task whose message arrives here becomes part of the table. */
      @Override
      public boolean useCommitCoordinator() {
        return false;
      }

      @Override
      public void commit(WriterCommitMessage[] messages) {
        target.finish(
            WrittenFragments.concat(
                Arrays.stream(messages)
                    .map(message -> ((Parcel) message).open(WrittenFragments.class))
                    .toList()));
      }

      /** The files stay: a commit that seems to have failed may yet have landed. */
      @Override
      public void abort(WriterCommitMessage[] messages) {}

      @Override
      public String toString() {
        return description();
      }
    };
  }
}
