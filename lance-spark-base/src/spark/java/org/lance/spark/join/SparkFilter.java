package org.lance.spark.join;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.SerializedValue;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.vector.ChosenRows;
import org.lance.spark.join.task.Queries;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * A filter on the right side that Lance cannot apply. Spark runs it once, and broadcasts the ids of
 * the rows that pass.
 */
final class SparkFilter implements ChosenRows {
  private static final long serialVersionUID = 1;

  private final UUID id = UUID.randomUUID();
  private final String description;
  private final transient SparkSession spark;
  private final transient LogicalPlan rowIds;
  private volatile TaskRunner.@Nullable Task<Roaring64NavigableMap> shared;

  /** Creates the filter from a resolved plan, whose one column is the ids. */
  SparkFilter(SparkSession spark, LogicalPlan rowIds, List<Expression> conditions) {
    this.spark = spark;
    this.rowIds = rowIds;
    this.description =
        Utils.redact(
            spark.sessionState().conf().stringRedactionPattern(),
            conditions.stream().map(Expression::sql).collect(joining(" AND ")));
  }

  @Override
  public UUID id() {
    return id;
  }

  @Override
  public synchronized void choose() {
    if (shared == null) {
      SparkJobs jobs = new SparkJobs(spark);
      shared =
          jobs.share(
              Roaring64NavigableMap.class,
              jobs.describing(
                  "Filtering the right side of a nearest-neighbour join", this::evaluate));
    }
  }

  @Override
  public Roaring64NavigableMap ids() {
    return requireNonNull(shared).run();
  }

  @Override
  public String toString() {
    return description;
  }

  private Roaring64NavigableMap evaluate() {
    // Its expressions may have been optimized already, into forms that the analyzer refuses.
    rowIds.setAnalyzed();
    Roaring64NavigableMap all = new Roaring64NavigableMap();
    Queries.rowsOf(spark.sessionState().executePlan(rowIds, CommandExecutionMode.ALL()).toRdd())
        .mapPartitions(rows -> List.of(new SerializedValue(idsOf(rows))).iterator())
        .collect()
        .forEach(part -> all.or(part.deserialize(Roaring64NavigableMap.class)));
    return all;
  }

  private static Roaring64NavigableMap idsOf(Iterator<InternalRow> rows) {
    Roaring64NavigableMap ids = new Roaring64NavigableMap();
    rows.forEachRemaining(row -> ids.addLong(row.getLong(0)));
    ids.runOptimize();
    return ids;
  }
}
