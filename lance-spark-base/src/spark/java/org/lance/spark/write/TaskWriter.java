package org.lance.spark.write;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DeltaWriter;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.SerializedValue;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.convert.write.BatchBuilder;
import org.lance.spark.core.store.commit.RowDeletions;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.write.FragmentSeries;
import org.lance.spark.core.store.write.MovedRows;
import org.lance.spark.core.store.write.RowVersions;
import org.lance.spark.core.store.write.TableFolder;

/**
 * Writes one task's rows. It keeps only one batch and one fragment open, however many partition
 * keys the rows have.
 */
class TaskWriter implements DeltaWriter<InternalRow> {
  record Result(WrittenFragments written, RowDeletions deleted) implements Serializable {
    static Result merge(List<SerializedValue> messages) {
      List<WrittenFragments> written = new ArrayList<>();
      RowDeletions deleted = new RowDeletions();
      for (SerializedValue message : messages) {
        Result result = message.deserialize(Result.class);
        written.add(result.written);
        deleted.addAll(result.deleted);
      }
      return new Result(WrittenFragments.concat(written), deleted);
    }
  }

  private final RowDeletions deleted = new RowDeletions();

  private final WriterFactory job;
  private final Schema schema;
  private final BatchBuilder batch;
  private final RunTracker keys;
  private final List<WrittenFragments> finished = new ArrayList<>();
  private @Nullable FragmentSeries fragment;
  private MovedRows moved = new MovedRows();

  TaskWriter(WriterFactory job) {
    this.job = job;
    this.schema = job.spec().schema();
    this.keys = new RunTracker(SparkSchemas.of(schema), job.layout());
    this.batch = new BatchBuilder(schema, job.spec().storesNullStructs()).start();
  }

  @Override
  public void delete(InternalRow metadata, InternalRow address) {
    deleted.add(address.getLong(0));
  }

  @Override
  public void update(InternalRow metadata, InternalRow address, InternalRow row) {
    delete(metadata, address);
    if (job.keepsRowIds()) {
      move(row, address.getLong(1), RowVersions.PENDING);
    } else {
      insert(row);
    }
  }

  /** Writes a row that keeps its stable id. Such rows must come together within their key. */
  void move(InternalRow row, long id, long updatedAt) {
    if (moved.count() == 0 || moved.count() == job.spec().limits().rowsPerFile()) {
      finishFragment();
    }
    add(row);
    moved.add(id, updatedAt);
  }

  @Override
  public void insert(InternalRow row) {
    if (moved.count() > 0) {
      finishFragment();
    }
    add(row);
  }

  private void add(InternalRow row) {
    if (!keys.continuesRun(row)) {
      finishFragment();
      keys.startRun(row);
    }
    batch.add(row);
    if (batch.rows() >= job.batchRows() || batch.bytes() >= job.batchBytes()) {
      flush();
    }
  }

  @Override
  public SerializedValue commit() {
    finishFragment();
    WrittenFragments written = WrittenFragments.concat(finished);
    WriterFactory.report(written);
    return new SerializedValue(new Result(written, deleted));
  }

  @Override
  public void abort() {
    closeFragment();
    TableFolder.discard(job.spec().location(), WrittenFragments.concat(finished));
  }

  @Override
  public void close() {
    try (batch) {
      closeFragment();
    }
  }

  private void flush() {
    if (fragment == null) {
      fragment = new FragmentSeries(job.spec(), schema, job.labelledFiles(keys.keyOfRun()));
    }
    batch.drainTo(fragment::write);
  }

  private void finishFragment() {
    if (batch.rows() > 0) {
      flush();
    }
    if (fragment != null) {
      WrittenFragments written = fragment.finish(keys.keyOfRun());
      finished.add(moved.count() == 0 ? written : moved.identify(written));
      moved = new MovedRows();
    }
    closeFragment();
  }

  private void closeFragment() {
    if (fragment != null) {
      fragment.close();
      fragment = null;
    }
  }
}
