package org.lance.spark.write;

import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.OutputMetrics;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DeltaWriter;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.jspecify.annotations.Nullable;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.ReadableColumns;
import org.lance.spark.convert.write.BatchBuilder;
import org.lance.spark.core.partition.PartitionKey;
import org.lance.spark.core.partition.TableLayout;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.write.FileLayout;
import org.lance.spark.core.store.write.LabelledFiles;
import org.lance.spark.core.store.write.WriteSpec;

/** Opens a task's writer, on an executor. */
public record WriterFactory(
    WriteSpec spec,
    TableLayout layout,
    @Nullable FileLayout files,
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
        target.table().layout(),
        target.table().layout().needsLabels() ? target.fileLayout() : null,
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

  /** Returns the writer of a key's files, or null if they need no label. */
  @Nullable LabelledFiles labelledFiles(PartitionKey key) {
    return files == null ? null : new LabelledFiles(spec, files, layout.labelFor(key));
  }

  @Override
  public DeltaWriter<InternalRow> createWriter(int partitionId, long taskId) {
    return new TaskWriter(this);
  }
}
