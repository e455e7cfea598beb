package org.lance.spark.write;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.distributions.Distribution;
import org.apache.spark.sql.connector.distributions.Distributions;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.SortDirection;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.write.DeltaBatchWrite;
import org.apache.spark.sql.connector.write.DeltaWrite;
import org.apache.spark.sql.connector.write.RequiresDistributionAndOrdering;
import org.lance.spark.catalyst.SerializedValue;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.PartitionSpecs;
import org.lance.spark.convert.SortColumns;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.store.write.TableFolder;

/** One job's write. It asks Spark to cluster the rows by their partition key, and to sort them. */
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
    return orderWithinKeys(List.of(), List.of());
  }

  /**
   * Orders rows by their keys and the table's sort columns, with more columns around the latter.
   */
  final SortOrder[] orderWithinKeys(List<String> before, List<String> after) {
    return Stream.concat(
            Arrays.stream(keys).map(key -> Expressions.sort(key, SortDirection.ASCENDING)),
            Stream.of(
                    before.stream().map(SortKey::ascending),
                    target.table().layout().order().stream(),
                    after.stream().map(SortKey::ascending))
                .flatMap(columns -> columns.map(SortColumns::toSpark)))
        .toArray(SortOrder[]::new);
  }

  @Override
  public DeltaBatchWrite toBatch() {
    return new CommitOrDiscard(writers, description()) {
      @Override
      protected void commit(List<SerializedValue> results) {
        TaskWriter.Result all = TaskWriter.Result.merge(results);
        target.commit(all.written(), all.deleted());
      }

      @Override
      protected void discard(List<SerializedValue> results) {
        TableFolder.discard(target.location(), TaskWriter.Result.merge(results).written());
      }
    };
  }
}
