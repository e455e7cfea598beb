package org.lance.spark.knn.extensions;

import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.VectorCosineSimilarity;
import org.apache.spark.sql.catalyst.expressions.VectorInnerProduct;
import org.apache.spark.sql.catalyst.expressions.VectorL2Distance;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.NearestByJoin;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.config.Settings;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.Ranking;
import org.lance.spark.join.JoinRequest;
import org.lance.spark.join.NearestJoinStrategy;
import org.lance.spark.join.RightSide;
import org.lance.spark.join.rule.PendingNearestJoin;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replaces a NEAREST join with a node of our own, so that Spark's rewrite to a cross join, which is
 * the optimizer's first step, does not see it. As a normalization rule, this runs after all of the
 * analyzer's checks and before the cache lookup.
 */
final class HideNearestByJoin extends Rule<LogicalPlan> {
  private static final Logger LOG = LoggerFactory.getLogger(HideNearestByJoin.class);

  private final SparkSession spark;
  private final AtomicBoolean settingMentioned = new AtomicBoolean();

  HideNearestByJoin(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (!plan.containsPattern(TreePattern.NEAREST_BY_JOIN())) {
      return plan;
    }
    return plan.transformUpWithSubqueries(
        Scala.rewrite(
            node ->
                node instanceof NearestByJoin join && maySearchLance(join, plan)
                    ? hide(join)
                    : node));
  }

  /**
   * Whether the join's right side may read a Lance table. A CTE reference is opaque until the
   * optimizer inlines it, so it counts if any part of the query reads a Lance table.
   */
  private static boolean maySearchLance(NearestByJoin join, LogicalPlan root) {
    return readsLance(join.right())
        || (join.right().exists(node -> node instanceof CTERelationRef) && readsLance(root));
  }

  private static boolean readsLance(LogicalPlan plan) {
    return plan.exists(node -> LanceTableHandle.of(node).isPresent())
        || Scala.toJava(plan.subqueriesAll()).stream().anyMatch(HideNearestByJoin::readsLance);
  }

  private LogicalPlan hide(NearestByJoin join) {
    LogicalPlan hidden = recognise(join);
    if (Settings.NEAREST_JOIN.in(spark.sessionState().conf())) {
      NearestJoinStrategy.addTo(spark);
      return hidden;
    }
    if (hidden instanceof PendingNearestJoin && !settingMentioned.getAndSet(true)) {
      LOG.warn(
          "A NEAREST join on a Lance table is running as Spark's cross join. Set {}=true to search"
              + " the table instead.",
          Settings.NEAREST_JOIN.key());
    }
    return join;
  }

  private static LogicalPlan recognise(NearestByJoin join) {
    Expression ranking = join.rankingExpression();
    Optional<Metric> metric = metricOf(ranking);
    if (metric.isEmpty()) {
      return new LanceDeclined(
          "the ranking is not vector_l2_distance, vector_cosine_similarity or vector_inner_product",
          join);
    }
    if (!join.direction().equals(SparksRewrite.directionOf(metric.get()))) {
      return new LanceDeclined(
          ranking.prettyName()
              + " finds the nearest rows only BY "
              + (metric.get() == Metric.L2 ? "DISTANCE" : "SIMILARITY"),
          join);
    }
    if (!RightSide.isSelfContained(ranking)) {
      return new LanceDeclined("the ranking is random, or needs a subquery or Python", join);
    }
    List<Expression> arguments = Scala.toJava(ranking.children());
    for (int i = 0; i < 2; i++) {
      Expression query = arguments.get(i);
      Expression vector = arguments.get(1 - i);
      if (query.references().subsetOf(join.left().outputSet())
          && vector.references().nonEmpty()
          && vector.references().subsetOf(join.right().outputSet())) {
        return new PendingNearestJoin(
            join.left(),
            join.right(),
            Scala.listOf(query),
            Scala.listOf(vector),
            Scala.list(List.of()),
            new PendingNearestJoin.Shape(
                requestOf(join, metric.get()), List.of(), SparksRewrite.INSTANCE));
      }
    }
    return new LanceDeclined(
        "the ranking does not compare a vector of the left side with one of the right", join);
  }

  private static JoinRequest requestOf(NearestByJoin join, Metric metric) {
    return new JoinRequest(
        Optional.of(new Ranking(metric, new SparkScoreFunction(metric))),
        OptionalInt.of(join.numResults()),
        OptionalDouble.empty(),
        join.joinType().equals(LeftOuter$.MODULE$),
        join.approx() ? Optional.empty() : Optional.of(Strategy.EXACT),
        SearchParameters.DEFAULTS);
  }

  private static Optional<Metric> metricOf(Expression ranking) {
    if (ranking instanceof VectorL2Distance) {
      return Optional.of(Metric.L2);
    }
    if (ranking instanceof VectorCosineSimilarity) {
      return Optional.of(Metric.COSINE);
    }
    return ranking instanceof VectorInnerProduct ? Optional.of(Metric.DOT) : Optional.empty();
  }
}
