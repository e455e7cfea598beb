package org.lance.spark.search;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.execution.SparkPlan;
import org.lance.spark.catalyst.LogicalNode;
import org.lance.spark.catalyst.Scala;
import scala.math.BigInt;

/** A search that is planned against one version of its table. */
public final class PlannedSearch extends LogicalNode {
  private final scala.collection.immutable.List<Attribute> output;
  private final SearchSpec spec;

  public PlannedSearch(scala.collection.immutable.List<Attribute> output, SearchSpec spec) {
    this.output = output;
    this.spec = spec;
  }

  @Override
  protected List<Object> elements() {
    return List.of(output, spec);
  }

  @Override
  public scala.collection.immutable.List<LogicalPlan> children() {
    return Scala.list(List.of());
  }

  @Override
  protected LogicalPlan withChildren(List<LogicalPlan> children) {
    return this;
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return output;
  }

  @Override
  public AttributeSet producedAttributes() {
    return outputSet();
  }

  /** Few rows, so that a join with them is a broadcast. */
  @Override
  public Statistics stats() {
    BigInt rows = BigInt.apply(spec.page().k());
    return new Statistics(
        rows.$times(BigInt.apply(Long.BYTES + schema().defaultSize())),
        scala.Option.apply(rows),
        Statistics.apply$default$3(),
        false);
  }

  SparkPlan toPhysical() {
    return new LanceSearchExec(output, spec);
  }
}
