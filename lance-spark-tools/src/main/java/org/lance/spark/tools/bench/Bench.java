package org.lance.spark.tools.bench;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;
import org.lance.spark.config.Settings;
import org.lance.spark.tools.EmbeddedSpark;

/** Runs some parts of one benchmark, or all of them. */
public final class Bench {
  static final int CORES = 2;
  static final Path HOME = Path.of(System.getProperty("lance.home", ".")).toAbsolutePath();

  /** Data sets and indexes are kept here between runs. */
  static final Path DATA = HOME.resolve("lance-spark-tools/target/bench");

  private Bench() {}

  public static void main(String[] arguments) {
    Map<String, Map<String, Runnable>> benchmarks = new LinkedHashMap<>();
    benchmarks.put("knn", KnnBench.parts());
    benchmarks.put("search", SearchBench.parts());
    benchmarks.put("scan", ScanBench.parts());
    benchmarks.put("join", JoinBench.parts());
    benchmarks.put("shape", ShapeBench.parts());
    benchmarks.put("tpch", TpchBench.parts());
    benchmarks.put("write", WriteBench.parts());
    benchmarks.put("change", ChangeBench.parts());
    benchmarks.put("memory", MemoryBench.parts());
    Map<String, Runnable> parts = arguments.length == 0 ? null : benchmarks.get(arguments[0]);
    List<String> chosen = Arrays.stream(arguments).skip(1).toList();
    if (parts == null || !parts.keySet().containsAll(chosen)) {
      System.err.println("Usage: bin/bench BENCHMARK [PART]...");
      benchmarks.forEach(
          (name, all) -> System.err.println("  " + name + ": " + String.join(" ", all.keySet())));
      System.exit(1);
      return;
    }
    try {
      (chosen.isEmpty() ? parts.keySet() : chosen)
          .forEach(name -> requireNonNull(parts.get(name)).run());
    } catch (MissingInput e) {
      System.err.println(e.getMessage());
      System.exit(1);
    }
    System.exit(0);
  }

  static SparkSession spark() {
    return EmbeddedSpark.on(DATA, "local[" + CORES + "]")
        .config("spark.executor.cores", CORES)
        .config(Settings.NEAREST_JOIN.key(), true)
        .getOrCreate();
  }

  /** Creates tables, unless an earlier run has finished creating them. */
  static void once(String name, Consumer<SparkSession> make) {
    VectorSet.once(DATA.resolve(name + ".built"), marker -> make.accept(spark()));
  }

  /**
   * Times the planning of a query, cold and then warm. Cold means that this JVM has not yet planned
   * a query on the table's version. The first call also starts Spark.
   */
  static void timePlanning(String label, String query) {
    SparkSession spark = spark();
    Runnable plan = () -> spark.sql(query).queryExecution().executedPlan();
    Report.line(label + ", cold", Report.seconds(plan), "");
    Report.line(label + ", again", Report.warmSeconds(9, plan), "");
  }

  /**
   * Returns a statement that creates a view of a Parquet folder, so that the folder's schema is
   * inferred only once.
   */
  static String parquetView(String name) {
    return "CREATE TEMPORARY VIEW parquet_%s USING parquet OPTIONS (path '%s')"
        .formatted(name, parquet(name));
  }

  static String parquet(String name) {
    return DATA.resolve(name + ".parquet").toString();
  }

  /** Reports a data set that the user must install. */
  static final class MissingInput extends RuntimeException {
    private static final long serialVersionUID = 1;

    MissingInput(String howToInstall) {
      super(howToInstall);
    }
  }
}
