package org.lance.spark.config;

import java.util.function.BiFunction;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.lance.spark.core.knn.plan.Distribution;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.Strategy;

/** Every session setting of the connector. */
public final class Settings {
  public static final Setting<Boolean> SLICES =
      new Setting<>("spark.lance.slices.enabled", true, Options::flag);
  public static final Setting<Boolean> PARTITION_REPORTING =
      new Setting<>("spark.lance.partition.reporting.enabled", true, Options::flag);
  public static final Setting<Integer> MAX_PARTITIONS =
      new Setting<>("spark.lance.partition.reporting.maxPartitions", 10_000, Options::positiveInt);
  public static final Setting<Long> INDEX_ROWS_PER_TASK =
      new Setting<>("spark.lance.index.minRowsPerTask", 2_000_000L, Options::positiveLong);
  public static final Setting<UpdateMode> UPDATE_MODE =
      new Setting<>(
          "spark.lance.update.mode",
          UpdateMode.AUTO,
          (name, text) -> Options.choice(name, text, UpdateMode.class));

  public static final Setting<Boolean> NEAREST_JOIN =
      new Setting<>("spark.lance.knn.indexedNearestByJoin.enabled", false, Options::flag);
  public static final Setting<Strategy> STRATEGY =
      new Setting<>(
          "spark.lance.knn.strategy",
          Strategy.AUTO,
          (name, text) -> Options.choice(name, text, Strategy.class));
  public static final Setting<Distribution> DISTRIBUTION =
      new Setting<>(
          "spark.lance.knn.distribution",
          Distribution.AUTO,
          (name, text) -> Options.choice(name, text, Distribution.class));

  public static final Setting<Double> TARGET_RECALL =
      new Setting<>("spark.lance.knn.targetRecall", 0.0, Options::recall);

  public static final Setting<Integer> NPROBES =
      new Setting<>("spark.lance.knn.nprobes", 0, Options::positiveInt);
  public static final Setting<Integer> REFINE_FACTOR =
      new Setting<>("spark.lance.knn.refineFactor", 0, Options::positiveInt);
  public static final Setting<Integer> EF =
      new Setting<>(
          "spark.lance.knn.ef",
          0,
          (name, text) -> (int) Options.integer(name, text, 1, SearchParameters.MAX_CANDIDATES));
  public static final Setting<Long> CACHE_SIZE =
      new Setting<>("spark.lance.knn.cacheSize", MemoryBudget.DEFAULT_CACHE, Settings::bytes);
  public static final Setting<SizeGateMode> SIZE_GATE =
      new Setting<>(
          "spark.lance.knn.sizeGate.mode",
          SizeGateMode.WARN,
          (name, text) -> Options.choice(name, text, SizeGateMode.class));

  /** Whether UPDATE writes the assigned columns in place, or moves whole rows. */
  public enum UpdateMode {
    AUTO,
    COLUMNS,
    ROWS
  }

  /** What a join does if its index is larger than an executor's memory. */
  public enum SizeGateMode {
    WARN,
    ERROR,
    OFF
  }

  /** A setting's name, default and parser. */
  public record Setting<T>(String key, T fallback, BiFunction<String, String, T> parser) {
    /** The value in the active session. */
    public T get() {
      return in(SQLConf.get());
    }

    public T in(SQLConf session) {
      return session.contains(key) ? parser.apply(key, session.getConfString(key)) : fallback;
    }
  }

  private Settings() {}

  public static SearchParameters searchParameters(SQLConf session) {
    return new SearchParameters(
        STRATEGY.in(session),
        NPROBES.in(session),
        REFINE_FACTOR.in(session),
        EF.in(session),
        TARGET_RECALL.in(session));
  }

  private static long bytes(String name, String text) {
    try {
      return JavaUtils.byteStringAsBytes(text);
    } catch (NumberFormatException e) {
      throw Options.invalid(name, text, "a size such as 512m or 4g");
    }
  }
}
