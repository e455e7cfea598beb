package org.lance.spark.lookup;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.optimizer.ConstantFolding;
import org.apache.spark.sql.catalyst.optimizer.ReplaceNullWithFalseInPredicate;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.plans.logical.WindowGroupLimit;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataTypes;
import org.lance.spark.catalyst.MatchFunction;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.Selection;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.text.TextMatch;
import org.lance.spark.join.PushLeftFilters;
import org.lance.spark.read.Lookups;

/**
 * Replaces each call of a {@link MatchFunction} with a boolean column, which the scan of the text's
 * table fills from its index. Spark then evaluates whatever surrounds the call.
 */
final class LookUpMatches extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan rewritten = plan.transformUp(Scala.rewrite(LookUpMatches::rewrite));
    // A call may have become a NULL, which Spark 3.5 fails to push down.
    return rewritten.fastEquals(plan)
        ? plan
        : ReplaceNullWithFalseInPredicate.apply(ConstantFolding.apply(rewritten));
  }

  private static LogicalPlan rewrite(LogicalPlan node) {
    // A row change keeps a copy of its condition, which it does not evaluate.
    return callsIn(node).findAny().isPresent() && !(node instanceof RowLevelWrite)
        ? new Rewrite(node).result()
        : node;
  }

  static Stream<Expression> callsIn(LogicalPlan node) {
    return Scala.toJava(node.expressions()).stream().flatMap(LookUpMatches::callsIn);
  }

  private static Stream<Expression> callsIn(Expression expression) {
    return MatchFunction.of(expression).isPresent()
        ? Stream.of(expression)
        : Scala.toJava(expression.children()).stream().flatMap(LookUpMatches::callsIn);
  }

  /** The rewrite of one node. It adds a column to one of the node's children for each test. */
  private static final class Rewrite {
    private final LogicalPlan node;
    private LogicalPlan withColumns;

    Rewrite(LogicalPlan node) {
      this.node = node;
      this.withColumns = node;
    }

    LogicalPlan result() {
      boolean dropsNulls = node instanceof Filter || node instanceof Join;
      LogicalPlan rewritten = node.mapExpressions(each -> replace(each, dropsNulls));
      LogicalPlan complete = rewritten.withNewChildren(withColumns.children());
      return complete.output().size() == node.output().size()
          ? complete
          : new Project(Scala.<NamedExpression>list(Scala.toJava(node.output())), complete);
    }

    /** Where NULL has the effect of false, the text itself need not be read. */
    private Expression replace(Expression expression, boolean nullIsFalse) {
      Optional<MatchFunction> function = MatchFunction.of(expression);
      if (function.isEmpty()) {
        boolean isConnective = expression instanceof And || expression instanceof Or;
        return expression.mapChildren(child -> replace(child, nullIsFalse && isConnective));
      }
      Expression unknown = new Literal(null, DataTypes.BooleanType);
      Optional<MatchCall> call = MatchCall.of(function.get(), Scala.toJava(expression.children()));
      return call.stream()
          .flatMap(known -> known.columns().stream())
          .map(
              text -> {
                // Spark has found the column to be NULL, as on the empty side of an outer join.
                if (text instanceof Literal literal && literal.value() == null) {
                  return unknown;
                }
                Attribute matches = columnFor(function.get(), text, call.get().test());
                return nullIsFalse ? matches : new If(new IsNull(text), unknown, matches);
              })
          .reduce((a, b) -> call.get().needsAll() ? new And(a, b) : new Or(a, b))
          .orElse(unknown);
    }

    private Attribute columnFor(
        MatchFunction function, Expression text, Function<ColumnPath, TextMatch> test) {
      Attribute column =
          DataTypeUtils.toAttribute(DataTypes.createStructField("", DataTypes.BooleanType, true));
      Attribute named = column.withName("_match_" + column.exprId().id());
      if (node instanceof Aggregate groups && groups.groupingExpressions().contains(text)) {
        throw function.misplaced();
      }
      withColumns = inChild(withColumns, text, named, test).orElseThrow(function::misplaced);
      return named;
    }
  }

  /** Adds the column to the child that the text comes from. */
  private static Optional<LogicalPlan> inChild(
      LogicalPlan plan, Expression text, Attribute column, Function<ColumnPath, TextMatch> test) {
    List<LogicalPlan> children = Scala.toJava(plan.children());
    for (int i = 0; i < children.size(); i++) {
      if (text.references().subsetOf(children.get(i).outputSet())) {
        Optional<LogicalPlan> extended = extend(children.get(i), text, column, test);
        if (extended.isPresent()) {
          children.set(i, extended.get());
          return Optional.of(plan.withNewChildren(Scala.list(children)));
        }
      }
    }
    return Optional.empty();
  }

  /** Adds the column to a plan's output, if the text comes straight from a Lance table. */
  private static Optional<LogicalPlan> extend(
      LogicalPlan plan, Expression text, Attribute column, Function<ColumnPath, TextMatch> test) {
    Optional<Lookups> lookups = Lookups.of(plan);
    if (lookups.isPresent()) {
      DataSourceV2Relation relation = (DataSourceV2Relation) plan;
      List<Attribute> output = Scala.toJava(plan.output());
      Expression stored = Selection.speltAs(output, unpadded(text));
      output.add(column);
      return Selection.pathOf(stored)
          .map(test)
          .map(match -> lookups.get().withMatch(column.name(), match))
          .map(more -> more.addedTo(Relations.withOutput(relation, output)));
    }
    if (plan instanceof Project project) {
      List<NamedExpression> columns = Scala.toJava(project.projectList());
      return extend(project.child(), Selection.below(columns, text), column, test)
          .map(child -> new Project(Scala.concat(columns, List.of(column)), child));
    }
    boolean passesRowsOn =
        plan instanceof Filter
            || plan instanceof Join
            || plan instanceof Sort
            || plan instanceof LocalLimit
            || plan instanceof GlobalLimit
            || plan instanceof Offset
            || plan instanceof Sample
            || plan instanceof Window
            || plan instanceof WindowGroupLimit
            || plan instanceof Generate
            || plan instanceof RepartitionOperation
            || plan instanceof RebalancePartitions
            || plan instanceof PushLeftFilters.Target;
    return passesRowsOn
        ? inChild(plan, text, column, test).filter(added -> added.outputSet().contains(column))
        : Optional.empty();
  }

  /** Spark pads a CHAR as it reads it, which changes none of its words. */
  private static Expression unpadded(Expression text) {
    return text instanceof StaticInvoke call && call.functionName().equals("readSidePadding")
        ? call.arguments().head()
        : text;
  }
}
