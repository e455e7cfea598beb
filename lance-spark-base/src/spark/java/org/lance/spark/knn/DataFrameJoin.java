package org.lance.spark.knn;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.lance.spark.catalyst.Aliases;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.join.JoinColumns;
import org.lance.spark.join.JoinRequest;
import org.lance.spark.join.JoinSpec;
import org.lance.spark.join.LeftInputs;
import org.lance.spark.join.NearestJoin;
import org.lance.spark.join.RightSide;
import org.lance.spark.join.SizeGate;
import org.lance.spark.join.match.JoinKey;
import org.lance.spark.shim.DataFrameShim;

/** Builds the DataFrame of a join from two DataFrames and the names of their columns. */
record DataFrameJoin(
    Dataset<Row> left,
    Dataset<Row> right,
    ColumnPair vectors,
    List<KeyPair> keys,
    JoinSpec.Defaults defaults) {
  record ColumnPair(String left, String right) {}

  record KeyPair(JoinKey.Kind kind, String left, String right) {}

  static JoinColumns columnsOf(String side, Dataset<Row> frame) {
    return JoinColumns.of(side, frame.queryExecution().analyzed());
  }

  Dataset<Row> join(JoinRequest request, Optional<List<String>> selected, String scoreName) {
    if (left.isStreaming() || right.isStreaming()) {
      throw new IllegalArgumentException(
          "kNearestJoin takes batch DataFrames. For a stream, call it in foreachBatch.");
    }
    SparkSession spark = left.sparkSession();
    JoinColumns rightColumns = columnsOf("right", right);
    List<Attribute> rightOutput =
        selected
            .map(names -> names.stream().map(rightColumns::named).toList())
            .orElse(rightColumns.all());
    requireUnusedName(scoreName, rightOutput);
    LogicalPlan leftPlan = distinctFrom(rightOutput);
    JoinColumns leftColumns = JoinColumns.of("left", leftPlan);
    Attribute vector = rightColumns.vector(vectors.right());
    List<JoinKey> joinKeys =
        keys.stream()
            .map(
                key ->
                    JoinKey.of(
                        key.kind, leftColumns.named(key.left), rightColumns.named(key.right)))
            .toList();
    LeftInputs inputs = LeftInputs.of(leftPlan, leftColumns.vector(vectors.left()), joinKeys);

    RightSide.Searchable table =
        searchable(
            Stream.of(
                    rightOutput,
                    List.of(vector),
                    keys.stream().map(key -> rightColumns.named(key.right)).toList())
                .flatMap(List::stream)
                .distinct()
                .toList());
    String column =
        table
            .storedName(vector)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "The right vectors must be a column of the Lance table as it is stored, but"
                            + " "
                            + vectors.right()
                            + " is computed."));
    JoinSpec spec =
        JoinSpec.of(
            spark,
            table,
            column,
            request,
            defaults,
            Stream.concat(rightOutput.stream(), Stream.of(JoinSpec.SCORE)).toList(),
            joinKeys);
    SizeGate.check(spark, spec, () -> optimized(spark, left.queryExecution().analyzed()));
    return DataFrameShim.of(
        spark,
        assemble(
            leftColumns.all(),
            inputs,
            Stream.concat(
                    rightOutput.stream(),
                    Stream.of(JoinSpec.SCORE.withName(scoreName).newInstance()))
                .toList(),
            spec));
  }

  /**
   * Each column keeps its expression id, so that {@code left.col()} and {@code right.col()} work.
   * In a self join both sides would have the same ids, so both get new ones, and such a reference
   * fails instead of resolving to the wrong side.
   */
  private LogicalPlan distinctFrom(List<Attribute> rightOutput) {
    LogicalPlan given = left.queryExecution().analyzed();
    AttributeSet shared = AttributeSet.apply(Scala.<Expression>list(rightOutput));
    return new Project(
        Scala.list(
            Scala.toJava(given.output()).stream()
                .<NamedExpression>map(
                    column -> shared.contains(column) ? alias(column, column, true) : column)
                .toList()),
        given);
  }

  private LogicalPlan assemble(
      List<Attribute> leftOutput, LeftInputs inputs, List<Attribute> rightOutput, JoinSpec spec) {
    AttributeSet shared = left.queryExecution().analyzed().outputSet();
    List<Attribute> produced =
        rightOutput.stream().map(column -> column.newInstance().withNullability(true)).toList();
    // Spark can tell two copies of a DataFrame apart only if its new columns come from aliases.
    List<Alias> aliases =
        IntStream.range(0, rightOutput.size())
            .mapToObj(
                i ->
                    alias(produced.get(i), rightOutput.get(i), shared.contains(rightOutput.get(i))))
            .toList();
    NearestJoin join = NearestJoin.of(inputs.plan(), inputs.values(), produced, spec);
    return new Project(
        Scala.<NamedExpression>concat(leftOutput, aliases),
        Scala.toJava(right.queryExecution().analyzed().collectLeaves()).stream()
            .filter(leaf -> LanceTableHandle.of(leaf).isPresent())
            .findFirst()
            .map(
                table ->
                    join.showing(
                        Relations.markedAs(
                            spec.plan().snapshot().version(),
                            ((DataSourceV2Relation) table).newInstance())))
            .orElse(join));
  }

  private static Alias alias(Attribute value, Attribute original, boolean newIdentity) {
    return Aliases.inPlaceOf(
        original, value, newIdentity ? NamedExpression.newExprId() : original.exprId());
  }

  private void requireUnusedName(String scoreName, List<Attribute> rightOutput) {
    if (Stream.concat(Arrays.stream(left.columns()), rightOutput.stream().map(Attribute::name))
        .anyMatch(name -> ColumnNames.same(name, scoreName))) {
      throw new IllegalArgumentException(
          "There is a column named " + scoreName + " already. Name the score with scoreAs().");
    }
  }

  /**
   * Optimizes the right side down to a scan of its Lance table. The optimizer is called directly,
   * which bypasses Spark's cache, so a cached right side still resolves to its table.
   */
  private RightSide.Searchable searchable(List<Attribute> needed) {
    LogicalPlan columns =
        new Project(Scala.<NamedExpression>list(needed), right.queryExecution().analyzed());
    RightSide side =
        RightSide.of(right.sparkSession(), columns, plan -> optimized(right.sparkSession(), plan));
    if (side instanceof RightSide.Unsearchable refused) {
      throw new IllegalArgumentException(
          "kNearestJoin cannot search this right side: "
              + refused.reason()
              + ". Write its rows to a Lance table, and join that.");
    }
    return (RightSide.Searchable) side;
  }

  private static LogicalPlan optimized(SparkSession spark, LogicalPlan analyzed) {
    return spark.withActive(() -> spark.sessionState().optimizer().execute(analyzed.clone()));
  }
}
