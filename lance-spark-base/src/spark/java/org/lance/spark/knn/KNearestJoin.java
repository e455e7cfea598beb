package org.lance.spark.knn;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;
import org.lance.spark.config.Options;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.Strategy;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.Ranking;
import org.lance.spark.join.JoinColumns;
import org.lance.spark.join.JoinRequest;
import org.lance.spark.join.JoinSpec;
import org.lance.spark.join.match.JoinKey;

/** A builder for a nearest-neighbour join. Each setter changes and returns this object. */
public final class KNearestJoin {

  private final Dataset<Row> left;
  private final Dataset<Row> right;
  private DataFrameJoin.@Nullable ColumnPair vectors;
  private final List<DataFrameJoin.KeyPair> keys = new ArrayList<>();
  private @Nullable List<String> rightColumns;
  private String scoreColumn = "score";
  private OptionalInt k = OptionalInt.empty();
  private OptionalDouble within = OptionalDouble.empty();
  private Metric metric = Metric.L2;
  private boolean outer;
  private Strategy strategy;
  private int nprobes;
  private int refineFactor;
  private int ef;
  private double targetRecall;
  private final JoinSpec.Defaults defaults;

  KNearestJoin(Dataset<Row> left, Dataset<Row> right) {
    this.left = left;
    this.right = right;
    this.defaults = JoinSpec.Defaults.of(left.sparkSession());
    this.strategy = defaults.parameters().strategy();
  }

  /**
   * Names the two vector columns, which hold floats or doubles. The default is each side's only
   * vector column, or its only such array.
   */
  public KNearestJoin on(String leftColumn, String rightColumn) {
    vectors = new DataFrameJoin.ColumnPair(leftColumn, rightColumn);
    return this;
  }

  /**
   * Sets how many right rows each left row gets, from 1 to 100,000. The default is 10, or all that
   * are {@link #within} a bound.
   */
  public KNearestJoin k(int count) {
    k = OptionalInt.of(checked("k", count, JoinRequest.MAX_K));
    return this;
  }

  /** Keeps only the matches at this distance or nearer, or of this similarity or higher. */
  public KNearestJoin within(double bound) {
    within = OptionalDouble.of(JoinRequest.checkedWithin(bound));
    return this;
  }

  /**
   * Searches only the right rows whose column equals the left row's, by SQL's {@code =}. Each call
   * adds a key.
   */
  public KNearestJoin matching(String leftKey, String rightKey) {
    keys.add(new DataFrameJoin.KeyPair(JoinKey.Kind.MATCHING, leftKey, rightKey));
    return this;
  }

  /**
   * Searches only the right rows whose column differs from the left row's, by SQL's {@code <>}.
   * Each call adds a key.
   */
  public KNearestJoin differing(String leftKey, String rightKey) {
    keys.add(new DataFrameJoin.KeyPair(JoinKey.Kind.DIFFERING, leftKey, rightKey));
    return this;
  }

  /** Sets the metric: {@code l2} (the default), {@code cosine} or {@code dot}. */
  public KNearestJoin metric(String name) {
    metric = Options.metric(name);
    return this;
  }

  /** Keeps a left row that has no match, with NULL for the right columns and the score. */
  public KNearestJoin leftOuter() {
    outer = true;
    return this;
  }

  /** Runs an exact search, which compares every pair of rows instead of using the index. */
  public KNearestJoin exact() {
    return strategy("exact");
  }

  /** Forces a strategy: {@code auto}, {@code probe}, {@code batched} or {@code exact}. */
  public KNearestJoin strategy(String name) {
    strategy = Options.choice("strategy", name, Strategy.class);
    return this;
  }

  /** Sets how many of the index's IVF lists each query searches. */
  public KNearestJoin nprobes(int lists) {
    nprobes = checked("nprobes", lists, Integer.MAX_VALUE);
    return this;
  }

  /**
   * Chooses the fewest probes that reach this recall, above 0 and at most 1, on a sample of the
   * left rows. It is measured each time the join runs. A number of probes that is set wins over it.
   */
  public KNearestJoin targetRecall(double recall) {
    targetRecall = Options.recall("targetRecall", Double.toString(recall));
    return this;
  }

  /**
   * Sets the refine factor: the probe strategy re-ranks k times this many candidates by their full
   * vectors.
   */
  public KNearestJoin refineFactor(int factor) {
    refineFactor = checked("refineFactor", factor, Integer.MAX_VALUE);
    return this;
  }

  /** Sets the size of the probe strategy's candidate list in an HNSW graph. */
  public KNearestJoin ef(int breadth) {
    ef = checked("ef", breadth, SearchParameters.MAX_CANDIDATES);
    return this;
  }

  /** Keeps only these right columns. The default is all of them. */
  public KNearestJoin select(List<String> columns) {
    rightColumns = List.copyOf(columns);
    return this;
  }

  /** Keeps only these right columns. The default is all of them. */
  public KNearestJoin select(String... columns) {
    return select(List.of(columns));
  }

  /** Names the score column. The default is {@code score}. */
  public KNearestJoin scoreAs(String name) {
    scoreColumn = name;
    return this;
  }

  /**
   * Excludes the right rows whose {@code rightKey} equals the left row's {@code leftKey}, such as
   * the row itself.
   */
  public KNearestJoin excludeSelf(String leftKey, String rightKey) {
    keys.removeIf(key -> key.kind() == JoinKey.Kind.EXCLUDING);
    keys.add(new DataFrameJoin.KeyPair(JoinKey.Kind.EXCLUDING, leftKey, rightKey));
    return this;
  }

  /**
   * Returns the left columns, the right columns and the score: a distance for {@code l2}, and a
   * similarity otherwise. This call fixes the version of the right table that is read.
   */
  public Dataset<Row> join() {
    return frames()
        .join(
            search(strategy, outer),
            rightColumns == null ? Optional.empty() : Optional.of(rightColumns),
            scoreColumn);
  }

  /**
   * Measures the fraction of the true k nearest rows that this join finds, on a random sample of
   * the left rows. The sample is searched with the strategy that a large left side would get.
   */
  public double recall(int sampleSize) {
    RecallSample sample =
        new RecallSample(frames(), checked("sampleSize", sampleSize, JoinRequest.MAX_K));
    return sample.recall(
        search(strategy == Strategy.AUTO ? Strategy.BATCHED : strategy, false),
        search(Strategy.EXACT, false));
  }

  private JoinRequest search(Strategy chosen, boolean keepsUnmatched) {
    return new JoinRequest(
        Optional.of(Ranking.of(metric)),
        k,
        within,
        keepsUnmatched,
        Optional.of(chosen),
        new SearchParameters(chosen, nprobes, refineFactor, ef, targetRecall));
  }

  private DataFrameJoin frames() {
    return new DataFrameJoin(
        left,
        right,
        vectors != null
            ? vectors
            : new DataFrameJoin.ColumnPair(
                defaultVector("left", left), defaultVector("right", right)),
        List.copyOf(keys),
        defaults);
  }

  private static String defaultVector(String side, Dataset<Row> frame) {
    JoinColumns columns = DataFrameJoin.columnsOf(side, frame);
    return columns
        .defaultVector()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    columns.whyNoDefault()
                        + " Name the two vector columns first, with on(leftColumn, rightColumn)."))
        .name();
  }

  private static int checked(String name, int value, int max) {
    return (int) Options.integer(name, Integer.toString(value), 1, max);
  }
}
