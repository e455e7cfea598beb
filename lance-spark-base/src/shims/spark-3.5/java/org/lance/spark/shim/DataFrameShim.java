package org.lance.spark.shim;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Makes a DataFrame of a logical plan. Spark 4 has moved that call to its classic package. */
public final class DataFrameShim {
  private DataFrameShim() {}

  public static Dataset<Row> of(SparkSession spark, LogicalPlan plan) {
    return Dataset.ofRows(spark, plan);
  }

  public static Column column(Expression value) {
    return new Column(value);
  }

  /** Returns the rows of a micro-batch as a DataFrame that can be written as a batch. */
  public static Dataset<Row> ofBatch(Dataset<Row> batch) {
    SparkSession spark = batch.sparkSession();
    return spark.internalCreateDataFrame(batch.queryExecution().toRdd(), batch.schema(), false);
  }
}
