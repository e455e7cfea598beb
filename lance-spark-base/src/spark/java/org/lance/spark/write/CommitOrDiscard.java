package org.lance.spark.write;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.connector.write.DeltaBatchWrite;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.lance.spark.catalyst.SerializedValue;

/** Ends a job, by committing the files that its tasks have written or by deleting them. */
public abstract class CommitOrDiscard implements DeltaBatchWrite {
  private final DeltaWriterFactory writers;
  private final String description;
  private boolean commitAttempted;

  protected CommitOrDiscard(DeltaWriterFactory writers, String description) {
    this.writers = writers;
    this.description = description;
  }

  protected abstract void commit(List<SerializedValue> results);

  protected abstract void discard(List<SerializedValue> results);

  @Override
  public final DeltaWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
    return writers;
  }

  /**
   * No coordinator is needed: Spark passes one attempt's message for each task to {@link #commit},
   * and only that attempt's files become part of the table.
   */
  @Override
  public final boolean useCommitCoordinator() {
    return false;
  }

  @Override
  public final void commit(WriterCommitMessage[] messages) {
    commitAttempted = true;
    commit(resultsOf(messages));
  }

  /** Once it has been tried, only the commit knows whether the files belong to the table. */
  @Override
  public final void abort(WriterCommitMessage[] messages) {
    if (!commitAttempted) {
      discard(resultsOf(messages));
    }
  }

  @Override
  public final String toString() {
    return description;
  }

  /** A task that has not finished has a null message. */
  static List<SerializedValue> resultsOf(WriterCommitMessage[] messages) {
    return Arrays.stream(messages)
        .filter(Objects::nonNull)
        .map(SerializedValue.class::cast)
        .toList();
  }
}
