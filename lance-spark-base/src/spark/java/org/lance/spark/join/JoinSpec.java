package org.lance.spark.join;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import org.lance.spark.config.Settings;
import org.lance.spark.config.SparkSettings;
import org.lance.spark.core.knn.plan.Distribution;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.store.vector.NearestPlan;
import org.lance.spark.core.store.vector.VectorIndex;
import org.lance.spark.join.match.JoinKey;
import org.lance.spark.join.task.PlainKernelWarning;
import org.lance.spark.join.task.ProbeChoice;
import org.slf4j.LoggerFactory;

/**
 * Everything that a task needs to know about the join's right side.
 *
 * @param stored the table's columns, which {@code columns} and {@code keys} refer to
 * @param columns one expression for each right attribute of the operator; {@link #SCORE} may be
 *     among them
 * @param keys one for each of the operator's left inputs after the vector
 */
public record JoinSpec(
    NearestPlan plan,
    int k,
    @Nullable Double within,
    boolean outer,
    List<Attribute> stored,
    List<Expression> columns,
    List<RightKey> keys,
    long cacheBytes,
    Placement placement,
    ProbeChoice probes)
    implements Serializable {

  /**
   * A placeholder for the score of a match. Its id is fixed, so that it is the same on the driver
   * and on executors.
   */
  public static final Attribute SCORE =
      DataTypeUtils.toAttribute(DataTypes.createStructField("score", DataTypes.FloatType, true))
          .withExprId(new ExprId(0, new UUID(0, 0)));

  /**
   * The right half of a {@link JoinKey}. Catalyst must see the left half, so the operator holds
   * that.
   */
  record RightKey(JoinKey.Kind kind, Expression value) implements Serializable {}

  /** The session's settings for a join, read at one moment. */
  public record Defaults(SearchParameters parameters, Distribution distribution) {
    public static Defaults of(SparkSession spark) {
      SQLConf session = spark.sessionState().conf();
      return new Defaults(Settings.searchParameters(session), Settings.DISTRIBUTION.in(session));
    }
  }

  /**
   * Plans the right side of a join.
   *
   * @param vectorColumn spelt as the table stores it
   * @param columns over the right side's output, like the right halves of the keys
   */
  public static JoinSpec of(
      SparkSession spark,
      RightSide.Searchable right,
      String vectorColumn,
      JoinRequest request,
      Defaults defaults,
      List<? extends Expression> columns,
      List<JoinKey> keys) {
    PlainKernelWarning.logOnce();
    // The nearest row may be the left row's own, which such a key leaves out.
    boolean excludes = keys.stream().anyMatch(key -> !key.isMatching());
    SearchRequest search =
        request.search(
            () ->
                NearestPlan.indexedMetric(right.rows().snapshot(), vectorColumn).orElse(Metric.L2),
            defaults.parameters,
            excludes ? 1 : 0);
    NearestPlan plan =
        NearestPlan.of(
            right.rows(),
            right.chosen(),
            vectorColumn,
            search,
            keys.stream().anyMatch(JoinKey::isMatching));
    VectorIndex index = plan.index();
    if (index != null && !index.warning().isEmpty()) {
      LoggerFactory.getLogger(JoinSpec.class).warn(index.warning());
    }
    return new JoinSpec(
        plan,
        request.k().orElse(search.k()),
        request.within().isPresent() ? request.within().getAsDouble() : null,
        request.outer(),
        right.stored(),
        columns.stream().map(right::overStored).toList(),
        keys.stream().map(key -> new RightKey(key.kind(), right.overStored(key.right()))).toList(),
        Settings.CACHE_SIZE.in(spark.sessionState().conf()),
        Placement.asked(defaults.distribution),
        new ProbeChoice(excludes));
  }

  JoinSpec withColumns(List<Expression> kept) {
    return new JoinSpec(plan, k, within, outer, stored, kept, keys, cacheBytes, placement, probes);
  }

  /** Returns the spec of one run. A DataFrame may run many times, on different left rows. */
  JoinSpec placed(Placement chosen) {
    return new JoinSpec(
        plan, k, within, outer, stored, columns, keys, cacheBytes, chosen, probes.anew());
  }

  /** Picks the matching keys from the operator's left inputs. */
  List<Expression> matchingAmong(List<Expression> leftInputs) {
    return IntStream.range(0, keys.size())
        .filter(i -> keys.get(i).kind == JoinKey.Kind.MATCHING)
        .mapToObj(i -> leftInputs.get(1 + i))
        .toList();
  }

  boolean hasMatchingKeys() {
    return keys.stream().anyMatch(key -> key.kind == JoinKey.Kind.MATCHING);
  }

  /** Returns the size of an executor's cache. Call it on the driver. */
  long cacheBytesOn(SparkSession spark) {
    return MemoryBudget.cacheBytes(cacheBytes, SparkSettings.executorBytes(spark));
  }

  /** The table's columns that are fetched for a match. */
  List<Attribute> fetched() {
    return stored.stream()
        .filter(
            column ->
                columns.stream().anyMatch(expression -> expression.references().contains(column)))
        .toList();
  }

  /** The join as EXPLAIN shows it. */
  @Override
  public String toString() {
    return (outer ? "LeftOuter" : "Inner")
        + (plan.request().limit().keepsAll() ? "" : ", k: " + k)
        + (within == null ? "" : ", within: " + within)
        + keys.stream()
            .map(key -> ", " + key.kind.name().toLowerCase(Locale.ROOT) + ": " + key.value)
            .collect(joining())
        + ", metric: "
        + plan.request().ranking().metric().label()
        + ", table: "
        + plan.snapshot().location()
        + ", version: "
        + plan.snapshot().version()
        + ", "
        + plan.describe(placement.distribution() == Distribution.SPLIT, probes.made())
        + ", distribution: "
        + placement
        + ", fetch: "
        + fetched().stream().map(Attribute::name).toList();
  }
}
