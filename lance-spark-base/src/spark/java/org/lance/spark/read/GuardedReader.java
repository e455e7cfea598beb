package org.lance.spark.read;

import java.util.Arrays;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.lance.spark.core.store.table.DeferredRelease;

/** Keeps a reader open while another thread than the task's reads its batch. */
final class GuardedReader implements PartitionReader<ColumnarBatch> {
  private final SplitReader reader;
  private final DeferredRelease release;
  private boolean ended;

  GuardedReader(SplitReader reader) {
    this.reader = reader;
    this.release = new DeferredRelease(reader::close);
  }

  @Override
  public boolean next() {
    if (!ended) {
      release.enter();
      ended = !reader.next();
    }
    if (ended) {
      release.leave();
    }
    return !ended;
  }

  @Override
  public ColumnarBatch get() {
    release.enter();
    ColumnarBatch batch = reader.get();
    ColumnVector[] columns = new ColumnVector[batch.numCols()];
    Arrays.setAll(columns, batch::column);
    return new Batch(columns, batch.numRows());
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    return reader.currentMetricsValues();
  }

  @Override
  public void close() {
    release.close();
  }

  /**
   * One thread may ask for a batch and another read it. Generated code asks for the number of rows
   * each time that it resumes, and other code iterates, so these two calls reveal the reader.
   */
  private final class Batch extends ColumnarBatch {
    Batch(ColumnVector[] columns, int rows) {
      super(columns, rows);
    }

    @Override
    public int numRows() {
      release.enter();
      return super.numRows();
    }

    @Override
    public Iterator<InternalRow> rowIterator() {
      Iterator<InternalRow> rows = super.rowIterator();
      return new Iterator<>() {
        @Override
        public boolean hasNext() {
          return rows.hasNext();
        }

        @Override
        public InternalRow next() {
          release.enter();
          return rows.next();
        }
      };
    }
  }
}
