package org.lance.spark.join;

import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.Repartition;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.SortOrders;
import org.lance.spark.core.knn.plan.Distribution;
import org.lance.spark.join.split.SplitPlan;

/**
 * Gives each join its {@link Placement}, at the end of optimization, and adds the shuffles that
 * this needs.
 */
final class PlaceNearestJoin extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    // A session without our extensions has had no earlier chance to push them.
    return placeAll(new PushLeftFilters().apply(plan));
  }

  private static LogicalPlan placeAll(LogicalPlan plan) {
    return plan.transformDown(Scala.rewrite(PlaceNearestJoin::place));
  }

  /**
   * A split adds columns. A projection that is there already hides them, and tells what to fetch.
   */
  private static LogicalPlan place(LogicalPlan node) {
    if (node instanceof Project project) {
      if (project.child() instanceof NearestJoin join && isPending(join)) {
        return new Project(project.projectList(), placed(join));
      }
      if (project.child() instanceof Filter filter
          && filter.child() instanceof NearestJoin join
          && isPending(join)) {
        return new Project(project.projectList(), new Filter(filter.condition(), placed(join)));
      }
    }
    return node instanceof NearestJoin join && isPending(join)
        ? new Project(Scala.<NamedExpression>list(Scala.toJava(join.output())), placed(join))
        : node;
  }

  private static boolean isPending(NearestJoin join) {
    return !join.spec.placement().isChosen();
  }

  private static NearestJoin placed(NearestJoin join) {
    SparkSession spark = SparkSession.active();
    Placement placement = Placement.choose(spark, join.spec, join.left());
    JoinSpec spec = join.spec.placed(placement);
    if (placement.distribution() == Distribution.LOCAL || spec.hasMatchingKeys()) {
      LogicalPlan left = join.left();
      if (placement.distribution() == Distribution.SPLIT) {
        left = byKey(left, spec.matchingAmong(Scala.toJava(join.leftInputs)));
      } else if (placement.spreadsLeft()) {
        left = new Repartition(spark.sparkContext().defaultParallelism(), true, left);
      }
      return NearestJoin.of(
          left, Scala.toJava(join.leftInputs), Scala.toJava(join.rightOutput), spec);
    }
    boolean mayBeSmall = join.spec.placement().distribution() == Distribution.AUTO;
    List<Expression> inputs = Scala.toJava(join.leftInputs);
    // A split has copies of its left side, which Spark computes once only if they stay equal.
    LogicalPlan left = placeAll(join.left());
    SplitPlan split =
        SplitPlan.of(spark, left, inputs.get(0), spec.plan(), spec.probes(), mayBeSmall);

    inputs.set(0, split.query());
    return new NearestJoin(
        Scala.list(List.of(split.left(), split.results())),
        Scala.list(inputs),
        Scala.concat(split.ids(), Scala.toJava(split.results().output())),
        join.rightOutput,
        spec);
  }

  /**
   * Brings each key's left rows together, so that few blocks read its right rows. Spark may share a
   * large key among tasks.
   */
  private static LogicalPlan byKey(LogicalPlan left, List<Expression> keys) {
    return Scala.withDefaults(
        Sort.class,
        Scala.list(keys.stream().map(SortOrders::ascending).toList()),
        false,
        Scala.withDefaults(RebalancePartitions.class, Scala.list(keys), left));
  }
}
