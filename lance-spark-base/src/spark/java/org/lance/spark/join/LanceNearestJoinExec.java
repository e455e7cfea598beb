package org.lance.spark.join;

import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.ClusteredDistribution;
import org.apache.spark.sql.catalyst.plans.physical.Distribution;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.catalyst.plans.physical.UnspecifiedDistribution$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.PhysicalNode;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.SortOrders;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.join.task.JoinMetrics;
import org.lance.spark.join.task.ProbeChoice;
import org.lance.spark.join.task.Queries;

/**
 * The physical operator of the nearest-neighbour join, which pairs each left row with its matches.
 * In a local join it searches for them itself. In a split one it merges the groups' results.
 */
public final class LanceNearestJoinExec extends PhysicalNode {
  private static final long serialVersionUID = 1;

  private static final int ID_COLUMNS = 2;

  private final scala.collection.immutable.List<Expression> leftInputs;
  private final scala.collection.immutable.List<Attribute> splitColumns;
  private final scala.collection.immutable.List<Attribute> leftOutput;
  private final scala.collection.immutable.List<Attribute> rightOutput;
  private final JoinSpec spec;
  private @Nullable JoinMetrics counters;

  /** For the first three arguments, see {@link NearestJoin}. */
  public LanceNearestJoinExec(
      scala.collection.immutable.List<SparkPlan> children,
      scala.collection.immutable.List<Expression> leftInputs,
      scala.collection.immutable.List<Attribute> splitColumns,
      scala.collection.immutable.List<Attribute> leftOutput,
      scala.collection.immutable.List<Attribute> rightOutput,
      JoinSpec spec) {
    super(children);
    this.leftInputs = leftInputs;
    this.splitColumns = splitColumns;
    this.leftOutput = leftOutput;
    this.rightOutput = rightOutput;
    this.spec = spec;
  }

  @Override
  protected List<Object> elements() {
    return List.of(children, leftInputs, splitColumns, leftOutput, rightOutput, spec);
  }

  @Override
  protected SparkPlan withChildren(List<SparkPlan> others) {
    return new LanceNearestJoinExec(
        Scala.list(others), leftInputs, splitColumns, leftOutput, rightOutput, spec);
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return Scala.concat(Scala.toJava(leftOutput), Scala.toJava(rightOutput));
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply(Scala.<Expression>list(Scala.toJava(rightOutput)));
  }

  /** A left row's matches stay in its partition and at its place. */
  @Override
  public Partitioning outputPartitioning() {
    Partitioning left = children.head().outputPartitioning();
    return left instanceof Expression keys && !isKept(keys)
        ? new UnknownPartitioning(left.numPartitions())
        : left;
  }

  @Override
  public scala.collection.immutable.List<SortOrder> outputOrdering() {
    return Scala.list(
        Scala.toJava(children.head().outputOrdering()).stream().takeWhile(this::isKept).toList());
  }

  @Override
  public scala.collection.immutable.List<Distribution> requiredChildDistribution() {
    return forEachChild(
        ids ->
            ids.isEmpty()
                ? UnspecifiedDistribution$.MODULE$
                : Scala.withDefaults(
                    ClusteredDistribution.class,
                    Scala.<Expression>list(ids),
                    true,
                    scala.Option.empty()));
  }

  @Override
  protected scala.collection.immutable.List<scala.collection.immutable.List<SortOrder>>
      childOrderings() {
    return forEachChild(ids -> Scala.list(ids.stream().map(SortOrders::ascending).toList()));
  }

  @Override
  public String argString(int maxFields) {
    return leftInputs.head() + ", " + spec;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return counters().byKey();
  }

  @Override
  public RDD<InternalRow> doExecute() {
    spec.plan().chooseRows();
    SparkPlan left = children.head();
    // A split join has chosen its probes by the time that its results are planned.
    Optional<RDD<InternalRow>> results =
        isSplit() ? Optional.of(children.last().execute()) : Optional.empty();
    JoinTask task =
        new JoinTask(
            Scala.toJava(left.output()),
            Scala.toJava(leftInputs),
            queryIdOf(0),
            Scala.toJava(leftOutput),
            spec,
            spec.probes().tune(spec.plan(), left, leftInputs.head(), counters()),
            counters());
    JavaRDD<InternalRow> rows = Queries.rowsOf(left.execute());
    return results.isPresent()
        ? rows.zipPartitions(Queries.rowsOf(results.get()), task::merge).rdd()
        : rows.mapPartitions(task::search).rdd();
  }

  private boolean isSplit() {
    return splitColumns.nonEmpty();
  }

  private boolean isKept(Expression expression) {
    return expression.references().subsetOf(outputSet());
  }

  private List<Attribute> queryIdOf(int child) {
    return isSplit()
        ? List.copyOf(
            Scala.toJava(splitColumns).subList(child * ID_COLUMNS, (child + 1) * ID_COLUMNS))
        : List.of();
  }

  private <T> scala.collection.immutable.List<T> forEachChild(
      Function<List<Attribute>, T> ofQueryId) {
    return Scala.list(
        IntStream.range(0, children.size()).mapToObj(this::queryIdOf).map(ofQueryId).toList());
  }

  /** Creates the metrics lazily, since Spark copies a plan many times and runs only one copy. */
  private synchronized JoinMetrics counters() {
    if (counters == null) {
      Set<Counter> shown = EnumSet.allOf(Counter.class);
      if (!spec.plan().request().needsTuning()) {
        shown.removeAll(ProbeChoice.COUNTERS);
      }
      if (!spec.hasMatchingKeys()) {
        shown.remove(Counter.KEYS_READ);
      }
      counters = new JoinMetrics(sparkContext(), shown);
    }
    return counters;
  }
}
