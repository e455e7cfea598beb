package org.lance.spark.knn;

import java.util.ArrayList;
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
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.Aliases;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.core.knn.plan.Distribution;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.Ranking;
import org.lance.spark.join.JoinRequest;
import org.lance.spark.join.JoinSpec;
import org.lance.spark.join.NearestJoin;
import org.lance.spark.join.RightSide;
import org.lance.spark.join.SizeGate;
import org.lance.spark.shim.DataFrameShim;

/** Builds the DataFrame of a join from two DataFrames and the names of their columns. */
record DataFrameJoin(
    Dataset<Row> left, Dataset<Row> right, ColumnPair vectors, @Nullable ColumnPair keys) {
  record ColumnPair(String left, String right) {}

  record Search(
      Metric metric,
      int k,
      boolean outer,
      SearchParameters parameters,
      Distribution distribution) {}

  Dataset<Row> join(Search search, Optional<List<String>> selected, String scoreName) {
    if (left.isStreaming() || right.isStreaming()) {
      throw new IllegalArgumentException(
          "kNearestJoin takes batch DataFrames. For a stream, call it in foreachBatch.");
    }

    List<Attribute> rightOutput =
        selected
            .map(names -> names.stream().map(name -> column(right, name)).toList())
            .orElse(Scala.toJava(right.queryExecution().analyzed().output()));
    requireUnusedName(scoreName, rightOutput);
    Attribute vector = vectorColumn(right, vectors.right());
    List<Attribute> leftInputs = new ArrayList<>(List.of(vectorColumn(left, vectors.left())));
    Optional<Attribute> rightKey =
        Optional.ofNullable(keys).map(pair -> column(right, pair.right()));
    if (keys != null) {
      leftInputs.add(leftKey(keys, rightKey.orElseThrow()));
    }

    RightSide.Searchable table =
        searchable(
            Stream.of(rightOutput, List.of(vector), rightKey.stream().toList())
                .flatMap(List::stream)
                .distinct()
                .toList());
    JoinRequest request =
        new JoinRequest(
            table
                .storedName(vector)
                .orElseThrow(
                    () ->
                        new IllegalArgumentException(
                            "The right vectors must be a column of the Lance table as it is stored,"
                                + " but "
                                + vectors.right()
                                + " is computed.")),
            Ranking.of(search.metric()),
            search.k(),
            search.outer(),
            search.parameters(),
            search.distribution());
    List<Expression> columns =
        Stream.concat(rightOutput.stream().map(table::expressionOf), Stream.of(JoinSpec.SCORE))
            .toList();
    JoinSpec spec =
        JoinSpec.of(
            left.sparkSession(),
            table,
            request,
            columns,
            rightKey.map(table::expressionOf).orElse(null));

    SizeGate.check(
        left.sparkSession(),
        spec,
        () -> optimized(left.sparkSession(), left.queryExecution().analyzed()));
    return DataFrameShim.of(
        left.sparkSession(),
        assemble(
            leftInputs,
            Stream.concat(
                    rightOutput.stream(),
                    Stream.of(JoinSpec.SCORE.withName(scoreName).newInstance()))
                .toList(),
            spec));
  }

  /**
   * Builds the join's plan. Each column keeps its expression id, so that {@code left.col()} and
   * {@code right.col()} work. In a self join both sides would have the same ids, so both get new
   * ones, and such a reference fails instead of resolving to the wrong side.
   */
  private LogicalPlan assemble(
      List<Attribute> leftInputs, List<Attribute> rightOutput, JoinSpec spec) {
    LogicalPlan given = left.queryExecution().analyzed();
    AttributeSet shared =
        given.outputSet().intersect(AttributeSet.apply(Scala.<Expression>list(rightOutput)));
    List<Attribute> leftColumns = Scala.toJava(given.output());
    LogicalPlan realiased =
        new Project(
            Scala.list(
                leftColumns.stream()
                    .<NamedExpression>map(
                        column -> shared.contains(column) ? alias(column, column, true) : column)
                    .toList()),
            given);
    List<Attribute> leftOutput = Scala.toJava(realiased.output());
    List<Attribute> produced =
        rightOutput.stream().map(column -> column.newInstance().withNullability(true)).toList();
    // Spark can tell two copies of a DataFrame apart only if its new columns come from aliases.
    List<Alias> aliases =
        IntStream.range(0, rightOutput.size())
            .mapToObj(
                i ->
                    alias(produced.get(i), rightOutput.get(i), shared.contains(rightOutput.get(i))))
            .toList();
    List<Expression> inputs =
        leftInputs.stream()
            .<Expression>map(input -> leftOutput.get(leftColumns.indexOf(input)))
            .toList();
    return new Project(
        Scala.<NamedExpression>concat(leftOutput, aliases),
        NearestJoin.of(realiased, inputs, produced, spec));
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
    RightSide side = RightSide.of(optimized(right.sparkSession(), columns));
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

  private Attribute leftKey(ColumnPair pair, Attribute rightKey) {
    Attribute key = column(left, pair.left());
    if (!key.dataType().sameType(rightKey.dataType()) || !RowOrdering.isOrderable(key.dataType())) {
      throw new IllegalArgumentException(
          "excludeSelf needs two keys of one comparable type, but "
              + pair.left()
              + " is "
              + key.dataType().sql()
              + " and "
              + pair.right()
              + " is "
              + rightKey.dataType().sql()
              + ".");
    }
    return key;
  }

  private static Attribute vectorColumn(Dataset<Row> frame, String name) {
    Attribute column = column(frame, name);
    if (!(column.dataType() instanceof ArrayType array)
        || !array.elementType().equals(DataTypes.FloatType)) {
      throw new IllegalArgumentException(
          "The vector column "
              + name
              + " must be ARRAY<FLOAT>, but is "
              + column.dataType().sql()
              + ". Cast it.");
    }
    return column;
  }

  static Attribute column(Dataset<Row> frame, String name) {
    List<Attribute> matches =
        Scala.toJava(frame.queryExecution().analyzed().output()).stream()
            .filter(column -> ColumnNames.same(column.name(), name))
            .distinct()
            .toList();
    if (matches.size() > 1) {
      throw new IllegalArgumentException(
          "More than one column is named " + name + ". Rename all but one.");
    }
    return matches.stream()
        .findFirst()
        .orElseThrow(() -> ColumnNames.unknown(name, "for kNearestJoin", frame.schema()));
  }
}
