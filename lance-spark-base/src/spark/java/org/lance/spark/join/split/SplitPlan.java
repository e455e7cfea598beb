package org.lance.spark.join.split;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.Aliases;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.config.SparkSettings;
import org.lance.spark.core.knn.score.PrincipalAxes;
import org.lance.spark.core.knn.score.RowPacker;
import org.lance.spark.core.knn.split.Groups;
import org.lance.spark.core.store.vector.NearestPlan;
import org.lance.spark.core.store.vector.RightParts;
import org.lance.spark.join.task.ProbeChoice;

/**
 * The two inputs of a split join, which meet by their query ids.
 *
 * <pre>
 * left ─ shuffle by id ─┬──────────────────────────────────────────────────────────────┬─ join
 *                       └─ RouteQueries ─ shuffle by group ─┬─ SearchGroups ─ shuffle ─┘
 *                          RouteRows ──── shuffle by group ─┘
 * </pre>
 *
 * <p>Spark runs the first shuffle once for both of its readers. So the left side is computed once,
 * and its other columns never travel to the groups.
 *
 * @param left the left side, with the columns {@code query} and {@code ids} added
 * @param results the rows that {@link PartialResults} merges
 */
public record SplitPlan(
    LogicalPlan left, Attribute query, List<Attribute> ids, LogicalPlan results) {
  /** Larger groups would save few copies of a query, and leave the last tasks running alone. */
  private static final long MAX_GROUP_BYTES = 1L << 30;

  /**
   * Plans a split.
   *
   * @param mayBeSmall whether a left side that turns out to be small may be searched locally
   */
  public static SplitPlan of(
      SparkSession spark,
      LogicalPlan left,
      Expression query,
      NearestPlan plan,
      ProbeChoice probes,
      boolean mayBeSmall) {
    NamedExpression vector =
        query instanceof Attribute column ? column : Aliases.named(query, "query_vector");
    LogicalPlan withVector =
        vector instanceof Alias computed ? adding(List.of(computed), left) : left;
    List<Alias> hashes = QueryId.of(vector.toAttribute());
    List<Attribute> ids = hashes.stream().map(Alias::toAttribute).toList();
    LogicalPlan shuffled = repartition(adding(hashes, withVector), ids, scala.Option.empty());

    int cores = spark.sparkContext().defaultParallelism();
    long groupBytes = Math.min(MAX_GROUP_BYTES, SparkSettings.taskMemory(spark));
    RightParts parts = new RightParts(plan, cores);
    Groups groups =
        parts.groups(Math.max(1, 1000 * groupBytes / heldBytes(1000, plan.dimension())));
    boolean checksSize = mayBeSmall && plan.loadsByScanning();
    Split split =
        new Split(plan, groups, Split.slotsFor(groups.count()), probes, new FewQueries(checksSize));

    List<LogicalPlan> routed = new ArrayList<>();
    List<Attribute> inputs = List.of(ids.get(0), ids.get(1), vector.toAttribute());
    routed.add(
        byGroup(
            node(new RouteQueries(split), List.of(shuffled), inputs, RouteQueries.SCHEMA), groups));
    if (plan.loadsByScanning()) {
      Step rows = new RouteRows(split, parts.listedPieces());
      routed.add(
          byGroup(
              node(
                  rows,
                  checksSize ? List.of(shuffled) : List.of(),
                  checksSize ? inputs : List.of(),
                  RouteRows.SCHEMA),
              groups));
    }
    List<Attribute> routedColumns =
        routed.stream().flatMap(each -> Scala.toJava(each.output()).stream()).toList();
    return new SplitPlan(
        shuffled,
        vector.toAttribute(),
        ids,
        node(new SearchGroups(split), routed, routedColumns, PartialResults.SCHEMA));
  }

  /** Returns the memory that a task needs to hold a group's rows. */
  static long heldBytes(long rows, int dimension) {
    return (long) (RowPacker.packedBytes(rows, dimension) * PrincipalAxes.MEMORY_FACTOR);
  }

  private static LogicalPlan adding(List<Alias> columns, LogicalPlan plan) {
    return new Project(Scala.<NamedExpression>concat(Scala.toJava(plan.output()), columns), plan);
  }

  private static LogicalPlan node(
      Step step, List<LogicalPlan> children, List<Attribute> inputs, StructType output) {
    return new StepNode(
        step,
        Scala.list(children),
        Scala.list(inputs),
        Scala.<Attribute>list(Scala.toJava(DataTypeUtils.toAttributes(output))));
  }

  /** A number of partitions also keeps adaptive execution from merging them. */
  private static LogicalPlan byGroup(LogicalPlan routed, Groups groups) {
    return repartition(
        routed, List.of(routed.output().head()), scala.Option.apply(Math.max(1, groups.count())));
  }

  private static LogicalPlan repartition(
      LogicalPlan plan, List<Attribute> keys, scala.Option<Object> partitions) {
    return new RepartitionByExpression(
        Scala.<Expression>list(keys), plan, partitions, scala.Option.empty());
  }
}
