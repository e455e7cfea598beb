package org.lance.spark.knn.extensions;

import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import org.lance.spark.catalyst.PhysicalNode;

/** The physical form of {@link LanceDeclined}. */
public final class LanceDeclinedExec extends PhysicalNode {
  private static final long serialVersionUID = 1;

  private final String reason;

  public LanceDeclinedExec(String reason, SparkPlan child) {
    super(child);
    this.reason = reason;
  }

  @Override
  protected List<Object> elements() {
    return List.of(reason, child);
  }

  @Override
  protected SparkPlan withChild(SparkPlan newChild) {
    return new LanceDeclinedExec(reason, newChild);
  }

  @Override
  public scala.collection.immutable.Seq<Attribute> output() {
    return child.output();
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return child.execute();
  }
}
