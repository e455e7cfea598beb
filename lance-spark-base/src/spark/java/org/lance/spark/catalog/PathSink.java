package org.lance.spark.catalog;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.execution.streaming.Sink;
import org.apache.spark.sql.streaming.OutputMode;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.core.store.log.Epoch;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.shim.DataFrameShim;

/**
 * {@code df.writeStream.format("lance").start(path)}. Only Spark's V1 sink is told of {@code
 * partitionBy}, so each batch goes on from here as a write by path.
 */
public final class PathSink implements Sink {
  /** The local property in which Spark keeps the id of the query that a thread runs. */
  private static final String QUERY_ID = "sql.streaming.queryId";

  private final Map<String, String> options;
  private final TableLocation location;
  private final boolean isComplete;
  private boolean tableExists;

  public PathSink(Map<String, String> given, List<String> partitionColumns, OutputMode mode) {
    if (mode.equals(OutputMode.Update())) {
      throw new IllegalArgumentException(
          "A Lance table takes a stream in append or complete mode. For updates, run MERGE in"
              + " foreachBatch.");
    }
    this.isComplete = mode.equals(OutputMode.Complete());
    this.options = new HashMap<>(given);
    options.put(
        DataSourceUtils.PARTITIONING_COLUMNS_KEY(),
        DataSourceUtils.encodePartitioningColumns(Scala.list(partitionColumns)));
    this.location = PathWrites.locationOf(new CaseInsensitiveStringMap(options));
  }

  @Override
  public void addBatch(long batchId, Dataset<Row> batch) {
    Dataset<Row> rows = DataFrameShim.ofBatch(batch);
    // A batch is committed to a table that exists, so that it can be fenced.
    if (!tableExists) {
      PathWrites.save(rows.limit(0), SaveMode.Ignore, options);
      tableExists = true;
    }
    Epoch epoch = new Epoch(rows.sparkSession().sparkContext().getLocalProperty(QUERY_ID), batchId);
    Map<String, String> marked = new HashMap<>(options);
    marked.put(
        WriteOptions.STREAM_BATCH, new WriteOptions.StreamBatch(epoch, isComplete).asOption());
    PathWrites.save(rows, SaveMode.Append, marked);
  }

  @Override
  public String toString() {
    return "LanceSink " + location;
  }
}
