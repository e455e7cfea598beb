package org.lance.spark.catalyst;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.AsOfVersion;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Reads and copies the plan nodes that stand for tables. */
public final class Relations {
  private static final int CATALOG_ARGUMENT = 2;
  private static final int TIME_TRAVEL_ARGUMENT = 5;

  private Relations() {}

  /** Returns the nodes of a plan and of its subqueries. */
  public static List<LogicalPlan> nodesOf(LogicalPlan plan) {
    return Scala.toJava(plan.collectWithSubqueries(Scala.<LogicalPlan>rewrite(node -> node)));
  }

  /** Returns the plan inside any aliases, views and padding. */
  public static LogicalPlan unwrapped(LogicalPlan plan) {
    return plan instanceof SubqueryAlias || plan instanceof View || isCharPadding(plan)
        ? unwrapped(plan.children().head())
        : plan;
  }

  /** Whether a node is the projection with which Spark pads a Lance table's CHAR columns. */
  public static boolean isCharPadding(LogicalPlan node) {
    return node instanceof Project project
        && project.child() instanceof DataSourceV2Relation relation
        && relation.table() instanceof LanceTableHandle
        && CharVarcharUtils.hasCharVarchar(CharVarcharUtils.getRawSchema(relation.table().schema()))
        && project.schema().sameType(relation.schema());
  }

  /**
   * Adds columns to each Lance table of a plan, so that Spark does not put its cached rows, which
   * have no index, in its place.
   */
  public static LogicalPlan uncached(LogicalPlan plan) {
    if (LanceTableHandle.of(plan).isEmpty()) {
      return plan.mapChildren(Relations::uncached);
    }
    LogicalPlan wider = ((DataSourceV2Relation) plan).withMetadataColumns();
    return wider.fastEquals(plan)
        ? plan
        : new Project(Scala.<NamedExpression>list(Scala.toJava(plan.output())), wider);
  }

  /**
   * Whether Spark has found all of a plan's tables. Since 4.1, a view of a DataFrame holds
   * placeholders for them, which count as resolved.
   */
  public static boolean areFound(LogicalPlan plan) {
    return plan.resolved() && !plan.exists(node -> node.nodeName().equals("V2TableReference"));
  }

  /** Returns an INSERT that matches columns by name, into a table that is in no catalog. */
  public static AppendData appendByName(Table table, LogicalPlan rows) {
    return Scala.callWithDefaults(AppendData.class, "byName", of(table), rows);
  }

  public static DataSourceV2Relation of(Table table) {
    return DataSourceV2Relation.create(table, scala.Option.empty(), scala.Option.empty());
  }

  /** Gives a relation that has no catalog one in which Spark finds its partition transforms. */
  public static DataSourceV2Relation withFunctions(
      DataSourceV2Relation relation, FunctionCatalog functions) {
    Object[] arguments = argumentsOf(relation).toArray();
    if (relation.catalog().isEmpty()) {
      arguments[CATALOG_ARGUMENT] = scala.Option.apply(functions);
    }
    return (DataSourceV2Relation) relation.makeCopy(arguments);
  }

  public static LogicalPlan withOption(DataSourceV2Relation relation, String name, String value) {
    Map<String, String> options = new HashMap<>(relation.options().asCaseSensitiveMap());
    options.put(name, value);
    return replacing(relation, relation.options(), new CaseInsensitiveStringMap(options));
  }

  public static DataSourceV2Relation withOutput(
      DataSourceV2Relation relation, List<Attribute> output) {
    return (DataSourceV2Relation) replacing(relation, relation.output(), Scala.list(output));
  }

  public static DataSourceV2Relation withTable(DataSourceV2Relation relation, Table table) {
    return (DataSourceV2Relation) replacing(relation, relation.table(), table);
  }

  /**
   * Marks a relation as one version of its table. Spark 4.1 and later would otherwise load the
   * table again, by its name, before they run a plan. Earlier ones have no such mark.
   */
  public static DataSourceV2Relation markedAs(long version, DataSourceV2Relation relation) {
    Object[] arguments = argumentsOf(relation).toArray();
    if (arguments.length > TIME_TRAVEL_ARGUMENT) {
      arguments[TIME_TRAVEL_ARGUMENT] = scala.Option.apply(new AsOfVersion(Long.toString(version)));
    }
    return (DataSourceV2Relation) relation.makeCopy(arguments);
  }

  private static Stream<Object> argumentsOf(LogicalPlan node) {
    return IntStream.range(0, node.productArity()).mapToObj(node::productElement);
  }

  /** Copies a node by its arguments, since its constructor differs among Sparks. */
  public static LogicalPlan replacing(LogicalPlan node, Object old, Object next) {
    return node.makeCopy(
        argumentsOf(node).map(argument -> old.equals(argument) ? next : argument).toArray());
  }
}
