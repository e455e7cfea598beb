package org.lance.spark.write;

import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.lance.spark.core.store.WriteSpec;

/** Opens a task's writer, on an executor. */
record WriterFactory(WriteSpec spec, List<String> partitionColumns, int batchRows, long batchBytes)
    implements DataWriterFactory {
  @Override
  public DataWriter<InternalRow> createWriter(int partitionId, long taskId) {
    return new TaskWriter(this);
  }
}
