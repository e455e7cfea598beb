package org.lance.spark.catalyst;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.lance.spark.config.Settings;
import org.lance.spark.config.SparkSettings;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.index.IndexBuild;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.zone.FragmentInfo;

/** Runs a statement's work as Spark jobs, each with a description in Spark's UI. */
public record SparkJobs(SparkSession spark) implements TaskRunner {

  public static SparkJobs active() {
    return new SparkJobs(SparkSession.active());
  }

  @Override
  public int parallelism() {
    return spark.sparkContext().defaultParallelism();
  }

  @Override
  public <T extends Serializable> List<T> run(
      String description, Class<T> result, List<Task<T>> tasks) {
    // Spark may send a task's input with Kryo too, so the tasks are serialized beforehand.
    List<SerializedValue> serialized = tasks.stream().map(SerializedValue::new).toList();
    return describing(
            description,
            () ->
                JavaSparkContext.fromSparkContext(spark.sparkContext())
                    .parallelize(serialized, serialized.size())
                    .map(
                        task ->
                            new SerializedValue(
                                ((Task<?>) task.deserialize(Serializable.class)).run()))
                    .collect())
        .stream()
        .map(value -> value.deserialize(result))
        .toList();
  }

  @Override
  public <T extends Serializable> Task<T> share(Class<T> type, T value) {
    Broadcast<SerializedValue> shared =
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .broadcast(new SerializedValue(value));
    return () -> shared.value().shared(type);
  }

  public IndexBuild indexBuilder() {
    return new IndexBuild(this, Settings.INDEX_ROWS_PER_TASK.get());
  }

  /** Reads a table's latest version, and with {@code options} any other. */
  public Dataset<Row> read(TableLocation table, Map<String, String> options) {
    return spark
        .read()
        .format("lance")
        .options(table.options())
        .options(options)
        .load(table.qualified());
  }

  /** Reads some fragments of a version. */
  public Dataset<Row> read(TableRef table, List<FragmentInfo> fragments) {
    Dataset<Row> rows = read(table.location(), Map.of("version", Long.toString(table.version())));
    return rows.where(
        rows.metadataColumn(Columns.FRAGMENT_ID)
            .isInCollection(fragments.stream().map(FragmentInfo::id).toList()));
  }

  /** Runs some work, and gives the jobs that it starts a description. */
  public <T> T describing(String description, Supplier<T> work) {
    String previous = spark.sparkContext().getLocalProperty(SparkSettings.JOB_DESCRIPTION);
    spark.sparkContext().setJobDescription(description);
    try {
      return work.get();
    } finally {
      spark.sparkContext().setJobDescription(previous);
    }
  }
}
