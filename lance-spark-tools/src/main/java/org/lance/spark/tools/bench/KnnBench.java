package org.lance.spark.tools.bench;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RuntimeConfig;
import org.lance.spark.config.Settings;
import org.lance.spark.core.knn.score.Kernels;
import org.lance.spark.core.store.table.Caches;

/** Benchmarks the nearest-neighbour join through Spark, from the SQL text to the collected rows. */
final class KnnBench {
  private static final double RECALL = 0.98;
  private static final int TUNING_QUERIES = 500;
  private static final int REWRITE_QUERIES = 8;
  private static final String FLAT = "ivf_flat";

  private final KnnTables tables;
  private final VectorSet data;
  private final RuntimeConfig conf;

  private KnnBench(VectorSet data) {
    this.data = data;
    data.file(true);
    this.tables = new KnnTables(data);
    this.conf = tables.spark.conf();
    Stream.of(Settings.NPROBES, Settings.STRATEGY).forEach(setting -> conf.unset(setting.key()));
    tables.groundTruth();
  }

  static Map<String, Runnable> parts() {
    Map<String, Runnable> parts = new LinkedHashMap<>();
    parts.put("fashion", () -> new KnnBench(VectorSet.FASHION).indexed());
    parts.put("clustered", () -> new KnnBench(VectorSet.CLUSTERED).indexed());
    parts.put(
        "exact", () -> Stream.of(VectorSet.values()).forEach(data -> new KnnBench(data).exact()));
    parts.put("curve", () -> new KnnBench(VectorSet.FASHION).curve());
    parts.put("defaults", () -> new KnnBench(VectorSet.FASHION).defaults());
    parts.put(
        "few",
        () -> Stream.of(VectorSet.values()).forEach(data -> new KnnBench(data).fewLeftRows()));
    parts.put("memory", () -> new KnnBench(VectorSet.CLUSTERED).memory());
    parts.put("recall", RecallBench::report);
    parts.put("split", ScaleBench::pastTheCache);
    parts.put("self", ScaleBench::selfJoins);
    parts.put("equal", ScaleBench::equalVectors);
    parts.put("function", ConditionBench::function);
    parts.put("within", ConditionBench::within);
    parts.put("matching", ConditionBench::matching);
    parts.put("filter", ConditionBench::filter);
    parts.put("kernel", KernelBench::report);
    return parts;
  }

  private void indexed() {
    for (String method : List.of(FLAT, "ivf_pq")) {
      String table = tables.rows(method);
      int probes = fewestProbes(table);
      heading(method + ", " + probes + " of " + data.lists + " lists");
      double baseline = nativeSearch(table, probes, method.equals(FLAT) ? 0 : 1);
      double warm = Report.warmSeconds(11, () -> approx(table));
      Report.line(
          "SQL join, warm",
          warm,
          Report.recall(tables.recall(approx(table)))
              + ", "
              + Report.ratio(baseline / warm, "the baseline's speed"));
      ColdJoin.Result cold = ColdJoin.run("8g", data, method, probes, 1);
      Report.line(
          "SQL join, cold",
          cold.seconds(),
          Report.recall(cold.recall())
              + ", "
              + Report.ratio(baseline / cold.seconds(), "the baseline's speed"));
      if (method.equals(FLAT)) {
        data.faissIndexes().forEach(index -> faiss(index, warm));
      }
    }
  }

  /**
   * Times the baseline and returns its seconds. Its refine factor is first raised in steps until it
   * too reaches the target recall.
   */
  private double nativeSearch(String table, int probes, int firstRefineFactor) {
    try (NativeSearch search = new NativeSearch(tables, table)) {
      int factor = firstRefineFactor;
      while (search.search(TUNING_QUERIES, probes, factor) < RECALL - 0.002
          && factor > 0
          && factor < 32) {
        factor += 1 + factor / 2;
      }
      int refineFactor = factor;
      double[] recall = new double[1];
      double seconds =
          Report.seconds(() -> recall[0] = search.search(VectorSet.QUERIES, probes, refineFactor));
      Report.line(
          "baseline: one native search a row" + (factor > 0 ? ", refine " + factor : ""),
          seconds,
          Report.recall(recall[0]));
      return seconds;
    }
  }

  private void curve() {
    heading(FLAT + ", by the number of probes");
    String table = tables.rows(FLAT);
    List<RecallPlot.Point> join = new ArrayList<>();
    List<RecallPlot.Point> baseline = new ArrayList<>();
    Report.warmSeconds(5, () -> approx(table));
    try (NativeSearch search = new NativeSearch(tables, table)) {
      search.search(TUNING_QUERIES, data.lists / 4, 0);
      for (int probes : List.of(1, 2, 3, 5, 8, 16, 32)) {
        conf.set(Settings.NPROBES.key(), probes);
        join.add(
            point(
                "SQL join",
                probes,
                VectorSet.QUERIES,
                tables.recall(approx(table)),
                () -> approx(table)));
        int queries = 2 * TUNING_QUERIES;
        baseline.add(
            point(
                "one native search a row",
                probes,
                queries,
                search.search(queries, probes, 0),
                () -> search.search(queries, probes, 0)));
      }
    }
    RecallPlot plot = new RecallPlot(data.title + ", IVF_FLAT, k = " + VectorSet.K);
    plot.curve("the NEAREST join, through Spark", join);
    plot.curve("one Lance search a row", baseline);
    plot.save(Bench.DATA.resolve("recall.svg"));
    Report.note("The plot is " + Bench.DATA.resolve("recall.svg"));
  }

  private static RecallPlot.Point point(
      String label, int probes, int queries, double recall, Runnable work) {
    double seconds = Report.warmSeconds(3, work);
    Report.line(
        label + ", " + probes + " probes, " + queries + " queries", seconds, Report.recall(recall));
    return new RecallPlot.Point(probes, recall, queries / seconds);
  }

  private void exact() {
    heading("EXACT");
    String table = tables.rows(FLAT);
    double ours =
        Report.warmSeconds(3, () -> tables.join(tables.queries(), table, "EXACT").collectAsList());
    Report.line("SQL join, warm", ours, "");
    conf.set(Settings.NEAREST_JOIN.key(), false);
    double rewrite =
        Report.warmSeconds(
            1, () -> tables.join(someQueries(REWRITE_QUERIES), table, "EXACT").collectAsList());
    conf.set(Settings.NEAREST_JOIN.key(), true);
    Report.line(
        "Spark's rewrite, " + REWRITE_QUERIES + " queries",
        rewrite,
        Report.ratio(
            rewrite / REWRITE_QUERIES / (ours / VectorSet.QUERIES), "our time for each query"));
    faiss("Flat", ours);
  }

  private void defaults() {
    heading(
        "no option and no setting, but for the strategy; probe on " + TUNING_QUERIES + " queries");
    tables.spark.sql(
        "CREATE OR REPLACE TABLE fashion_defaults AS SELECT * FROM " + tables.rows(FLAT));
    for (String method :
        List.of(FLAT, "ivf_pq", "ivf_sq", "ivf_rq", "ivf_hnsw_sq", "ivf_hnsw_pq")) {
      tables.spark.sql("ALTER TABLE fashion_defaults CREATE INDEX i USING " + method + " (v)");
      for (String strategy : List.of("auto", "probe")) {
        conf.set(Settings.STRATEGY.key(), strategy);
        List<Row> matches = new ArrayList<>();
        double seconds =
            Report.seconds(
                () ->
                    matches.addAll(
                        tables
                            .join(
                                strategy.equals("auto")
                                    ? tables.queries()
                                    : someQueries(TUNING_QUERIES),
                                "fashion_defaults",
                                "APPROX")
                            .collectAsList()));
        Report.line(
            method + ", " + strategy + ", first join on the index",
            seconds,
            Report.recall(tables.recall(matches)));
      }
    }
  }

  private void fewLeftRows() {
    String table = tables.rows(FLAT);
    List<String> strategies = List.of("auto", "probe", "batched", "exact");
    for (int count : new int[] {1, 100}) {
      for (boolean cached : new boolean[] {true, false}) {
        Report.heading(
            data.title + ": " + count + " left rows, lists " + (cached ? "cached" : "not cached"));
        double[] seconds =
            Report.warmSeconds(
                7,
                strategies.stream()
                    .<Runnable>map(
                        strategy ->
                            () -> {
                              if (!cached) {
                                Caches.LISTS.clear();
                              }
                              conf.set(Settings.STRATEGY.key(), strategy);
                              tables.join(someQueries(count), table, "APPROX").collectAsList();
                            })
                    .toList());
        double best = Arrays.stream(seconds).skip(1).min().orElseThrow();
        for (int i = 0; i < seconds.length; i++) {
          conf.set(Settings.STRATEGY.key(), strategies.get(i));
          Report.line(
              strategies.get(i),
              seconds[i],
              Report.recall(
                      tables.recall(
                          tables.join(someQueries(count), table, "APPROX").collectAsList()))
                  + ", "
                  + Report.ratio(seconds[i] / best, "the best forced time"));
        }
      }
    }
  }

  private void memory() {
    int probes = fewestProbes(tables.rows(FLAT));
    heading(FLAT + ", the first join of a JVM");
    for (String heap : List.of("8g", "512m")) {
      ColdJoin.Result once = ColdJoin.run(heap, data, FLAT, probes, 1);
      ColdJoin.Result tenfold = ColdJoin.run(heap, data, FLAT, probes, 10);
      Report.line(
          "heap " + heap,
          once.seconds(),
          Report.recall(once.recall())
              + ", peak "
              + Math.round(once.peakMegabytes())
              + " MB resident");
      Report.line(
          "heap " + heap + ", 10x the left rows",
          tenfold.seconds(),
          Report.recall(tenfold.recall())
              + ", peak "
              + Math.round(tenfold.peakMegabytes())
              + " MB resident, "
              + Report.ratio(tenfold.seconds() / once.seconds(), "the time"));
    }
  }

  /**
   * Raises nprobes by about an eighth at a time until the join reaches the target recall. Returns
   * that value, and leaves it set in the session.
   */
  private int fewestProbes(String table) {
    for (int probes = 1; ; probes += 1 + probes / 8) {
      conf.set(Settings.NPROBES.key(), probes);
      if (tables.recall(approx(table)) >= RECALL || probes >= data.lists) {
        return probes;
      }
    }
  }

  private void faiss(String index, double ourSeconds) {
    String python = System.getenv("FAISS_PYTHON");
    if (python == null) {
      Report.note(
          "FAISS was not run. Install conda-forge's faiss-cpu, and set FAISS_PYTHON to that"
              + " environment's python.");
      return;
    }
    double[] printed =
        ChildProcess.numbers(
            python,
            Bench.HOME.resolve("lance-spark-tools/src/main/python/faiss_search.py"),
            data.folder(),
            data.length,
            VectorSet.K,
            index,
            RECALL);
    Report.line(
        "FAISS " + index + ", search alone",
        printed[3],
        Report.recall(printed[2])
            + (index.equals("Flat") ? "" : ", breadth " + (int) printed[0])
            + (printed[1] > 1 ? ", refine " + (int) printed[1] : "")
            + ", our warm join takes "
            + Report.ratio(ourSeconds / printed[3], "its time"));
  }

  private List<Row> approx(String table) {
    return tables.join(tables.queries(), table, "APPROX").collectAsList();
  }

  /** Returns a subquery of {@code count} evenly spaced queries, so that every task gets some. */
  private String someQueries(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> Integer.toString(i * (VectorSet.QUERIES / count)))
        .collect(joining(",", "(SELECT * FROM " + tables.queries() + " WHERE id IN (", "))"));
  }

  private void heading(String what) {
    Report.heading(
        data.title
            + ", "
            + VectorSet.QUERIES
            + " queries, k = "
            + VectorSet.K
            + ", "
            + (Kernels.isSimd() ? "SIMD" : "plain")
            + " kernel: "
            + what);
  }
}
