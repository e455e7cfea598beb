package org.lance.spark.knn;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.join.JoinRequest;

/** A fixed sample of a join's queries, on which two searches are compared. */
final class RecallSample {
  private static final long SEED = 1;

  private final DataFrameJoin join;

  RecallSample(DataFrameJoin whole, int size) {
    Dataset<Row> left = whole.left();
    List<Column> columns =
        new ArrayList<>(List.of(named(left, whole.vectors().left()).as("query")));
    List<DataFrameJoin.KeyPair> keys = new ArrayList<>();
    for (DataFrameJoin.KeyPair key : whole.keys()) {
      String name = "key" + keys.size();
      columns.add(named(left, key.left()).as(name));
      keys.add(new DataFrameJoin.KeyPair(key.kind(), name, key.right()));
    }
    Dataset<Row> drawn =
        left.select(columns.toArray(Column[]::new))
            .where("query IS NOT NULL")
            .orderBy(functions.rand(SEED))
            .limit(size);
    Dataset<Row> numbered =
        left.sparkSession()
            .createDataFrame(drawn.collectAsList(), drawn.schema())
            .withColumn("number", functions.monotonically_increasing_id());
    this.join =
        new DataFrameJoin(
            numbered,
            whole.right(),
            new DataFrameJoin.ColumnPair("query", whole.vectors().right()),
            keys,
            whole.defaults());
  }

  /**
   * Returns the recall of {@code measured}. It compares scores and not rows, so that a row which
   * ties with the true k-th neighbour counts as found.
   */
  double recall(JoinRequest measured, JoinRequest exact) {
    Map<Long, List<Float>> found = scores(measured);
    Comparator<Float> bestFirst =
        exact.ranking().orElseThrow().metric() == Metric.L2
            ? Comparator.naturalOrder()
            : Comparator.reverseOrder();
    long hits = 0;
    long wanted = 0;
    for (Map.Entry<Long, List<Float>> truth : scores(exact).entrySet()) {
      float last = Collections.max(truth.getValue(), bestFirst);
      wanted += truth.getValue().size();
      hits +=
          found.getOrDefault(truth.getKey(), List.of()).stream()
              .filter(score -> bestFirst.compare(score, last) <= 0)
              .count();
    }
    if (wanted == 0) {
      throw new IllegalStateException(
          "Recall cannot be measured, because no left row of the sample has a match.");
    }
    return (double) hits / wanted;
  }

  /** Each query's scores. */
  private Map<Long, List<Float>> scores(JoinRequest search) {
    return join
        .join(search, Optional.of(List.of()), "score")
        .select("number", "score")
        .collectAsList()
        .stream()
        .collect(
            Collectors.groupingBy(
                row -> row.getLong(0),
                Collectors.mapping(row -> row.getFloat(1), Collectors.toList())));
  }

  private static Column named(Dataset<Row> frame, String name) {
    return frame.col(ColumnNames.quoted(DataFrameJoin.columnsOf("left", frame).named(name).name()));
  }
}
