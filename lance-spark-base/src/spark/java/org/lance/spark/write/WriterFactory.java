package org.lance.spark.write;

import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.OutputMetrics;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DeltaWriter;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.ReadableColumns;
import org.lance.spark.convert.write.BatchBuilder;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.write.WriteSpec;

/** Opens a task's writer, on an executor. */
public record WriterFactory(
    WriteSpec spec,
    PartitionSpec partitionSpec,
    boolean keepsRowIds,
    int batchRows,
    long batchBytes)
    implements DeltaWriterFactory {
  /** Creates the factory on the driver, rejecting any unwritable column before a task starts. */
  public static WriterFactory of(
      WriteTarget target, WriteOptions options, WriteSpec.FileLimits limits) {
    WriteSpec spec =
        WriteSpec.of(
            options.withStorageOptions(target.location()),
            target.table().definition(),
            target.keepsSchema(),
            limits);
    Schema schema = target.table().definition().schema();
    schema.getFields().forEach(field -> ReadableColumns.require(field, field.getName(), false));
    new BatchBuilder(schema, spec.storesNullStructs()).close();
    return new WriterFactory(
        spec,
        target.table().partitionSpec(),
        target.table().definition().stableRowIds(),
        options.batchRows(),
        options.batchBytes());
  }

  /**
   * Spark polls a writer's own metrics before its commit, when its last file is not yet written.
   */
  public static void report(WrittenFragments written) {
    OutputMetrics output = TaskContext.get().taskMetrics().outputMetrics();
    output.setRecordsWritten(written.rows());
    output.setBytesWritten(written.bytes());
  }

  @Override
  public DeltaWriter<InternalRow> createWriter(int partitionId, long taskId) {
    return new TaskWriter(this);
  }
}
