package org.lance.spark.join;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.PythonUDF;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.MatchFunction;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.Selection;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.vector.ChosenRows;

/** Whether the join can search a plan as its right side and, if it cannot, why not. */
public sealed interface RightSide {
  /**
   * A scan of one Lance table.
   *
   * @param chosen if not null, the rows that pass the filters, of which Lance cannot apply all
   * @param stored the table's columns that the scan returns
   * @param columns the right side's output, as expressions over {@code stored}
   */
  record Searchable(
      PlannedScan rows,
      @Nullable ChosenRows chosen,
      List<Attribute> stored,
      List<NamedExpression> columns)
      implements RightSide {
    /** Rewrites an expression over the right side's output as one over the table's columns. */
    public Expression overStored(Expression expression) {
      return Selection.below(columns, expression);
    }

    /**
     * Returns the table's own name for a vector, or empty if it is computed. The join reads doubles
     * as floats anyway.
     */
    public Optional<String> storedName(Expression vector) {
      Expression source = overStored(vector);
      Expression uncast =
          source instanceof Cast cast
                  && JoinColumns.holds(cast, DataTypes.FloatType)
                  && JoinColumns.holds(cast.child(), DataTypes.DoubleType)
              ? cast.child()
              : source;
      return stored.stream().filter(uncast::semanticEquals).map(Attribute::name).findFirst();
    }
  }

  record Unsearchable(String reason) implements RightSide {}

  /**
   * Classifies a resolved plan.
   *
   * @param pushDown optimizes a plan as far as Spark's scan pushdown
   */
  static RightSide of(SparkSession spark, LogicalPlan plan, UnaryOperator<LogicalPlan> pushDown) {
    Selection given = Selection.ofAnalyzed(plan);
    Optional<LanceTableHandle> table = LanceTableHandle.of(given.source());
    boolean sparkCanFilter =
        table.isPresent() && given.filters().stream().allMatch(RightSide::runsAlone);
    Map<Boolean, List<Expression>> simple =
        given.filters().stream().collect(Collectors.partitioningBy(RightSide::isSelfContained));
    Selection pushed =
        Selection.of(
            pushDown.apply(
                sparkCanFilter
                    ? given.withFilters(simple.getOrDefault(true, List.of())).plan()
                    : plan));

    if (!(pushed.source() instanceof DataSourceV2ScanRelation relation)
        || !(relation.scan() instanceof PlannedScan.Source scan)) {
      return new Unsearchable(
          "the right side is not just columns and filters over one Lance table; it has "
              + pushed.source().nodeName());
    }
    if (!sparkCanFilter && !pushed.filters().isEmpty()) {
      return new Unsearchable(
          "the right side's filter "
              + pushed.filters().get(0).sql()
              + " is random, or needs the rest of the query");
    }
    if (scan.planned().isEmpty()) {
      return new Unsearchable("the right side has a LIMIT or an OFFSET");
    }
    if (!pushed.columns().stream().allMatch(column -> isSelfContained((Expression) column))) {
      return new Unsearchable(
          "a column of the right side is random, or needs a subquery, Python or a text index");
    }
    PlannedScan rows = scan.planned().get();
    List<Expression> bySpark =
        sparkCanFilter
            ? Stream.concat(
                    pushed.filters().stream(), simple.getOrDefault(false, List.of()).stream())
                .toList()
            : List.of();
    return new Searchable(
        rows,
        bySpark.isEmpty()
            ? null
            : new SparkFilter(spark, rowIds(given, table.orElseThrow(), rows.snapshot()), bySpark),
        List.copyOf(Scala.toJava(relation.output())),
        pushed.columns());
  }

  /**
   * Whether the join's operator can evaluate an expression by itself, any number of times: it must
   * be deterministic, with no subquery, Python UDF or text match.
   */
  static boolean isSelfContained(Expression expression) {
    return expression.deterministic()
        && !expression.exists(
            part ->
                part instanceof PlanExpression
                    || part instanceof PythonUDF
                    || MatchFunction.of(part).isPresent());
  }

  /** Whether a filter gives the same rows in a query of its own. */
  private static boolean runsAlone(Expression filter) {
    return filter.deterministic()
        && !filter.exists(
            part ->
                part instanceof OuterReference
                    || (part instanceof SubqueryExpression subquery
                        && subquery.plan().exists(node -> node instanceof CTERelationRef)));
  }

  private static LogicalPlan rowIds(Selection rows, LanceTableHandle table, TableRef version) {
    DataSourceV2Relation relation =
        Relations.markedAs(
                version.version(),
                Relations.withTable((DataSourceV2Relation) rows.source(), table.at(version)))
            .withMetadataColumns();
    List<NamedExpression> id =
        Scala.toJava(relation.output()).stream()
            .filter(column -> column.name().equals(Columns.ROW_ID))
            .<NamedExpression>map(column -> column)
            .toList();
    return new Selection(id, rows.filters(), relation).plan();
  }
}
