package org.lance.spark.shim;

import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.execution.streaming.Sink;
import org.apache.spark.sql.sources.StreamSinkProvider;
import org.apache.spark.sql.streaming.OutputMode;

/** Takes the partition columns in the {@code Seq} of this Spark's Scala. */
public interface SinkProviderShim extends StreamSinkProvider {
  Sink sink(
      scala.collection.Map<String, String> options,
      scala.collection.Iterable<String> partitionColumns,
      OutputMode mode);

  @Override
  default Sink createSink(
      SQLContext context,
      scala.collection.immutable.Map<String, String> options,
      scala.collection.Seq<String> partitionColumns,
      OutputMode mode) {
    return sink(options, partitionColumns, mode);
  }
}
