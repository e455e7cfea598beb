package org.lance.spark.join.rule;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.DeduplicateRelations;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.lance.spark.catalyst.Aliases;
import org.lance.spark.catalyst.CachedResults;
import org.lance.spark.catalyst.FunctionArguments;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.Selection;
import org.lance.spark.config.Options;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.core.knn.score.Ranking;
import org.lance.spark.join.JoinColumns;
import org.lance.spark.join.JoinRequest;
import org.lance.spark.join.JoinSpec;
import org.lance.spark.join.LeftInputs;
import org.lance.spark.join.match.JoinKey;

/** The table function {@code nearest_join(TABLE(left), TABLE(right), ...)}. */
final class NearestJoinFunction {
  static final String NAME = "nearest_join";

  private static final List<String> NAMED =
      List.of(
          "left_column",
          "right_column",
          "k",
          "metric",
          "exact",
          "left_outer",
          "nprobes",
          "refine_factor",
          "ef",
          "strategy",
          "within",
          "matching",
          "differing",
          "target_recall");

  /** Spark has no join of its own to fall back to, but one with no right rows needs no search. */
  private enum Refusal implements PendingNearestJoin.Fallback {
    INSTANCE;

    @Override
    public LogicalPlan of(PendingNearestJoin join, String reason) {
      if (!(Selection.of(join.right).source() instanceof LocalRelation rows)
          || rows.data().nonEmpty()) {
        throw new IllegalArgumentException(
            NAME
                + " cannot search this right side: "
                + reason
                + ". Write its rows to a Lance table, and join that.");
      }
      List<Alias> nulls =
          join.rightOutput().stream()
              .map(
                  column ->
                      Aliases.inPlaceOf(
                          column, new Literal(null, column.dataType()), column.exprId()))
              .toList();
      return new Project(
          Scala.<NamedExpression>concat(Scala.toJava(join.left.output()), nulls),
          join.shape.request().outer() ? join.left : new Filter(Literal.FalseLiteral(), join.left));
    }
  }

  /**
   * Keeps Spark's cache from replacing the right table. It must wait for the end of analysis: with
   * more columns on one side, Spark 3.5 would not see that both sides are one table.
   */
  static final class KeepRightTable extends Rule<LogicalPlan> {
    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      if (Relations.nodesOf(plan).stream().noneMatch(PendingNearestJoin.class::isInstance)) {
        return plan;
      }
      return CachedResults.normalize(
          plan,
          PendingNearestJoin.class::isInstance,
          node ->
              node instanceof PendingNearestJoin join && join.shape.fallback() == Refusal.INSTANCE
                  ? join.withNewChildren(
                      Scala.list(List.of(join.left, Relations.uncached(join.right))))
                  : node);
    }
  }

  private NearestJoinFunction() {}

  static LogicalPlan plan(List<Expression> given) {
    FunctionArguments arguments =
        new FunctionArguments(NAME, given, List.of("left", "right"), NAMED);
    JoinRequest request = requestOf(arguments);
    LogicalPlan left = withNewIds(arguments.table("left"));
    LogicalPlan right = withNewIds(apartFrom(arguments.table("left"), arguments.table("right")));
    if (left.isStreaming() || right.isStreaming()) {
      throw new IllegalArgumentException(
          NAME + " takes batch tables. For a stream, call it in foreachBatch.");
    }
    JoinColumns leftColumns = JoinColumns.of("left", left);
    JoinColumns rightColumns = JoinColumns.of("right", right);
    List<JoinKey> keys = new ArrayList<>();
    for (JoinKey.Kind kind : List.of(JoinKey.Kind.MATCHING, JoinKey.Kind.DIFFERING)) {
      for (String name : arguments.texts(kind.name().toLowerCase(Locale.ROOT))) {
        keys.add(JoinKey.of(kind, leftColumns.named(name), rightColumns.named(name)));
      }
    }
    LeftInputs inputs = LeftInputs.of(left, vector(leftColumns, arguments), keys);
    Attribute score = JoinSpec.SCORE.newInstance();
    PendingNearestJoin join =
        new PendingNearestJoin(
            inputs.plan(),
            right,
            Scala.list(inputs.values()),
            Scala.concat(
                List.of(vector(rightColumns, arguments)),
                keys.stream().map(JoinKey::right).toList()),
            Scala.listOf(score),
            new PendingNearestJoin.Shape(
                request, keys.stream().map(JoinKey::kind).toList(), Refusal.INSTANCE));
    Expression match = structOf(rightColumns);
    return new Project(
        Scala.<NamedExpression>list(
            List.of(
                Aliases.named(structOf(leftColumns), "query"),
                Aliases.named(
                    request.outer()
                        ? new If(new IsNull(score), new Literal(null, match.dataType()), match)
                        : match,
                    "match"),
                Aliases.named(score, "score"))),
        join);
  }

  private static JoinRequest requestOf(FunctionArguments arguments) {
    Optional<Strategy> strategy =
        arguments.get("strategy", (name, text) -> Options.choice(name, text, Strategy.class));
    boolean exact = arguments.flag("exact", false);
    if (exact && strategy.orElse(Strategy.EXACT) != Strategy.EXACT) {
      throw new IllegalArgumentException(
          NAME + " was given both exact => true and another strategy. Leave one out.");
    }
    return new JoinRequest(
        arguments.text("metric").map(Options::metric).map(Ranking::of),
        arguments
            .get("k", (name, text) -> Options.integer(name, text, 1, JoinRequest.MAX_K))
            .stream()
            .mapToInt(Long::intValue)
            .findAny(),
        arguments.get("within", Options::number).stream()
            .mapToDouble(JoinRequest::checkedWithin)
            .findAny(),
        arguments.flag("left_outer", false),
        exact ? Optional.of(Strategy.EXACT) : strategy,
        arguments.searchParameters());
  }

  private static Attribute vector(JoinColumns columns, FunctionArguments arguments) {
    String argument = columns.side() + "_column";
    return arguments
        .text(argument)
        .map(columns::vector)
        .or(columns::defaultVector)
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    columns.whyNoDefault() + " Name its vector with " + argument + " => '...'."));
  }

  private static Expression structOf(JoinColumns columns) {
    return new CreateNamedStruct(
        Scala.list(
            columns.all().stream()
                .flatMap(
                    column ->
                        Stream.<Expression>of(
                            new Literal(UTF8String.fromString(column.name()), DataTypes.StringType),
                            column.withNullability(true)))
                .toList()));
  }

  /** Spark 3.5 parts two DataFrames of one table by itself only if they have the same columns. */
  private static LogicalPlan apartFrom(LogicalPlan left, LogicalPlan right) {
    LogicalPlan join = new Join(left, right, Inner$.MODULE$, scala.Option.empty(), JoinHint.NONE());
    return DeduplicateRelations.apply(join).children().last();
  }

  /** The two sides may be one view, whose columns Catalyst could not tell apart. */
  private static LogicalPlan withNewIds(LogicalPlan side) {
    return new Project(
        Scala.<NamedExpression>list(
            Scala.toJava(side.output()).stream()
                .map(column -> Aliases.named(column, column.name()))
                .toList()),
        side);
  }
}
