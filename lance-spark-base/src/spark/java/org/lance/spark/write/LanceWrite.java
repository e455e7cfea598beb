package org.lance.spark.write;

import java.util.Arrays;
import org.apache.spark.sql.connector.distributions.Distribution;
import org.apache.spark.sql.connector.distributions.Distributions;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.SortDirection;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.write.DeltaBatchWrite;
import org.apache.spark.sql.connector.write.DeltaWrite;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.RequiresDistributionAndOrdering;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.PartitionSpecs;

/** One job's write. For a partitioned table, it asks Spark to cluster and sort the rows by key. */
public class LanceWrite implements DeltaWrite, RequiresDistributionAndOrdering {
  private final WriteTarget target;
  private final Transform[] keys;
  private final WriterFactory writers;

  public LanceWrite(WriteTarget target, WriteOptions options) {

    this.target = target;
    this.keys = PartitionSpecs.toTransforms(target.table().partitionSpec());
    this.writers = WriterFactory.of(target, options, options.fileLimits());
  }

  @Override
  public String toString() {
    return description();
  }

  @Override
  public String description() {
    return "LanceWrite " + target.table().name();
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
  public DeltaBatchWrite toBatch() {
    return new DeltaBatchWrite() {
      private boolean commitAttempted;

      @Override
      public DeltaWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
        return writers;
      }

      /**
       * No coordinator is needed: Spark passes one attempt's message for each task to {@link
       * #commit}, and only that attempt's files become part of the table.
       */
      @Override
      public boolean useCommitCoordinator() {
        return false;
      }

      @Override
      public void commit(WriterCommitMessage[] messages) {
        TaskWriter.Result all = TaskWriter.Result.merge(Arrays.asList(messages));
        commitAttempted = true;
        target.commit(all.written(), all.deleted());
      }

      /** Once it has been tried, only the commit knows whether the files belong to the table. */
      @Override
      public void abort(WriterCommitMessage[] messages) {
        if (!commitAttempted) {
          TaskWriter.Result.discard(target.location(), messages);
        }
      }

      @Override
      public String toString() {
        return description();
      }
    };
  }
}
