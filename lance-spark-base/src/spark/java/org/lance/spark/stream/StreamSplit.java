package org.lance.spark.stream;

import java.io.IOException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * One task of a micro-batch. It carries its own reader, since a batch may span several versions.
 *
 * @param stored the columns that the version has
 * @param wanted those and the ones that were added later, which are NULL
 */
record StreamSplit(
    PartitionReaderFactory reader, InputPartition split, StructType stored, StructType wanted)
    implements InputPartition {
  record Readers() implements PartitionReaderFactory {
    @Override
    public boolean supportColumnarReads(InputPartition split) {
      return true;
    }

    @Override
    public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition split) {
      return ((StreamSplit) split).open();
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition split) {
      throw new UnsupportedOperationException("A Lance stream is columnar");
    }
  }

  private PartitionReader<ColumnarBatch> open() {
    PartitionReader<ColumnarBatch> rows = reader.createColumnarReader(split);
    return stored.size() == wanted.size()
        ? rows
        : new PartitionReader<>() {
          @Override
          public boolean next() throws IOException {
            return rows.next();
          }

          @Override
          public ColumnarBatch get() {
            return withNulls(rows.get());
          }

          @Override
          public void close() throws IOException {
            rows.close();
          }
        };
  }

  private ColumnarBatch withNulls(ColumnarBatch batch) {
    ColumnVector[] columns = new ColumnVector[wanted.size()];
    for (int i = 0; i < columns.length; i++) {
      StructField column = wanted.fields()[i];
      if (stored.getFieldIndex(column.name()).isDefined()) {
        columns[i] = batch.column(stored.fieldIndex(column.name()));
      } else {
        ConstantColumnVector nulls = new ConstantColumnVector(batch.numRows(), column.dataType());
        nulls.setNull();
        columns[i] = nulls;
      }
    }
    return new ColumnarBatch(columns, batch.numRows());
  }
}
