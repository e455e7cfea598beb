package org.lance.spark.search;

import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.lance.spark.catalyst.FunctionArguments;
import org.lance.spark.catalyst.Scala;

/** Installs the search functions, and the rules that take them from a call to an operator. */
public final class SearchRules {
  private SearchRules() {}

  private static final class ResolveSearch extends Rule<LogicalPlan> {
    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      return plan.resolveOperatorsUp(
          Scala.rewrite(node -> node instanceof UnresolvedSearch call ? call.resolve() : node));
    }
  }

  private static final class PlanSearch extends Rule<LogicalPlan> {
    private final SparkSession spark;

    PlanSearch(SparkSession spark) {
      this.spark = spark;
    }

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      return plan.transformUp(
          Scala.rewrite(node -> node instanceof PendingSearch search ? search.plan(spark) : node));
    }
  }

  private static final class SearchStrategy extends SparkStrategy {
    @Override
    public scala.collection.immutable.List<SparkPlan> apply(LogicalPlan plan) {
      return Scala.list(
          plan instanceof PlannedSearch search ? List.of(search.toPhysical()) : List.of());
    }
  }

  public static void inject(SparkSessionExtensions extensions) {
    for (SearchFunction function : SearchFunction.values()) {
      FunctionArguments.inject(
          extensions,
          function.name().toLowerCase(Locale.ROOT),
          SearchFunction.class,
          function::plan);
    }
    extensions.injectResolutionRule(session -> new ResolveSearch());
    extensions.injectPreCBORule(PlanSearch::new);
    extensions.injectPlannerStrategy(session -> new SearchStrategy());
  }
}
