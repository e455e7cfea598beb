package org.lance.spark.catalyst;

import java.io.Serializable;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.lance.spark.config.SparkSettings;
import org.lance.spark.core.store.commit.TaskRunner;

/** Runs a statement's work as Spark jobs, each with a description in Spark's UI. */
public record SparkJobs(SparkSession spark) implements TaskRunner {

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
