package org.lance.spark.knn.extensions;

import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.RuntimeReplaceable;
import org.apache.spark.sql.catalyst.expressions.VectorCosineSimilarity;
import org.apache.spark.sql.catalyst.expressions.VectorInnerProduct;
import org.apache.spark.sql.catalyst.expressions.VectorL2Distance;
import org.apache.spark.sql.catalyst.optimizer.RewriteNearestByJoin;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.NearestByDirection;
import org.apache.spark.sql.catalyst.plans.NearestByDistance$;
import org.apache.spark.sql.catalyst.plans.NearestBySimilarity$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.NearestByJoin;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.join.JoinRequest;
import org.lance.spark.join.rule.PendingNearestJoin;

/** Falls back to Spark's own cross join, under a node that tells EXPLAIN why. */
enum SparksRewrite implements PendingNearestJoin.Fallback {
  INSTANCE;

  /**
   * The ranking is the function's replacement expression, because the optimizer has already
   * replaced its {@code RuntimeReplaceable} functions at this stage.
   */
  @Override
  public LogicalPlan of(PendingNearestJoin join, String reason) {
    JoinRequest request = join.shape.request();
    Metric metric = request.ranking().orElseThrow().metric();
    Expression query = join.leftInputs.head();
    Expression vector = join.rightInputs.head();
    RuntimeReplaceable ranking =
        switch (metric) {
          case L2 -> new VectorL2Distance(query, vector);
          case COSINE -> new VectorCosineSimilarity(query, vector);
          case DOT -> new VectorInnerProduct(query, vector);
        };
    return new LanceDeclined(
        reason,
        RewriteNearestByJoin.apply(
            new NearestByJoin(
                join.left,
                join.right,
                request.outer() ? LeftOuter$.MODULE$ : Inner$.MODULE$,
                request.strategy().isEmpty(),
                request.k().orElseThrow(),
                ranking.replacement(),
                directionOf(metric))));
  }

  static NearestByDirection directionOf(Metric metric) {
    return metric == Metric.L2 ? NearestByDistance$.MODULE$ : NearestBySimilarity$.MODULE$;
  }
}
