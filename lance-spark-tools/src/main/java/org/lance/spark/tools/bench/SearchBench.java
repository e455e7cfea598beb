package org.lance.spark.tools.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.lance.Dataset;
import org.lance.ipc.FullTextQuery;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.Query;
import org.lance.ipc.ScanOptions;
import org.lance.spark.core.store.table.LanceRuntime;

/** Benchmarks one search of 1M rows, and a text match. Each run has a query of its own. */
final class SearchBench {
  private static final int RUNS = 101;
  private static final int PROBES = 32;
  private static final String TABLE = "documents";

  /** Thirty words to a row, of a vocabulary of 100,000, of which a few are common. */
  private static final String DOCUMENTS =
      """
      SELECT id, array_join(transform(sequence(1, 30),
        i -> concat('w', int(pow(100000, pmod(xxhash64(id, i), 1000003) / 1000003D)), 'x')), ' ') AS body
      FROM range(0, 1000000, 1, 2)\
      """;

  private SearchBench() {}

  static Map<String, Runnable> parts() {
    Map<String, Runnable> parts = new LinkedHashMap<>();
    parts.put("vector", () -> List.of("ivf_flat", "ivf_pq").forEach(SearchBench::vector));
    parts.put("text", SearchBench::text);
    parts.put("match", SearchBench::match);
    return parts;
  }

  private static void vector(String method) {
    KnnTables tables = new KnnTables(VectorSet.CLUSTERED);
    String table = tables.rows(method);
    List<float[]> queries = tables.data.vectors(true);
    Report.heading("One warm VECTOR_SEARCH of " + tables.data.title + ", " + method + ", k = 10");
    compare(
        tables.path(table),
        run ->
            new ScanOptions.Builder()
                .nearest(
                    new Query.Builder()
                        .setColumn("v")
                        .setKey(queries.get(run))
                        .setK(VectorSet.K)
                        .setNprobes(PROBES)
                        .build()),
        run ->
            "SELECT id, _distance FROM VECTOR_SEARCH('%s', array(%s), nprobes => %d)"
                .formatted(
                    table, Arrays.toString(queries.get(run)).replaceAll("[\\[\\]]", ""), PROBES));
  }

  private static void text() {
    createTables();
    Report.heading("One warm SEARCH of 1M documents for three words, k = 10");
    IntFunction<String> words =
        run -> "w%dx w%dx w%dx".formatted(10 + run, 1000 + run, 50_000 + run);
    compare(
        Bench.DATA.resolve(TABLE + ".lance"),
        run ->
            new ScanOptions.Builder()
                .fullTextQuery(FullTextQuery.match(words.apply(run), "body"))
                .limit(VectorSet.K),
        run -> "SELECT id, _score FROM SEARCH('%s', '%s')".formatted(TABLE, words.apply(run)));
  }

  private static void match() {
    createTables();
    SparkSession spark = Bench.spark();
    spark.sql(Bench.parquetView(TABLE));
    List<String> queries =
        List.of(
            "SELECT id FROM parquet_" + TABLE + " WHERE body RLIKE 'w%dx'",
            "SELECT id FROM " + TABLE + " WHERE lance_match(body, 'w%dx')");
    for (int word : new int[] {90_000, 10}) {
      int[] runs = new int[queries.size()];
      List<List<Row>> found = new ArrayList<>(Collections.nCopies(queries.size(), List.of()));
      double[] seconds =
          Report.medians(
              15,
              queries.size(),
              i ->
                  Report.seconds(
                      () ->
                          found.set(
                              i,
                              spark
                                  .sql(queries.get(i).formatted(word + runs[i]++))
                                  .collectAsList())));
      if (!Set.copyOf(found.get(0)).equals(Set.copyOf(found.get(1)))) {
        throw new IllegalStateException("lance_match and rlike disagree");
      }
      Report.heading("The " + found.get(0).size() + " of 1M documents that have a word");
      Report.line("rlike on Parquet", seconds[0], "");
      Report.line("lance_match", seconds[1], Report.ratio(seconds[0] / seconds[1], "the speed"));
    }
  }

  private static void compare(
      Path table, IntFunction<ScanOptions.Builder> bare, IntFunction<String> sql) {
    SparkSession spark = Bench.spark();
    BufferAllocator allocator = LanceRuntime.allocator();
    try (Dataset dataset = Dataset.open().allocator(allocator).uri(table.toString()).build()) {
      AtomicInteger run = new AtomicInteger();
      double[] seconds =
          Report.warmSeconds(
              RUNS,
              List.of(
                  () -> drain(dataset, bare.apply(run.incrementAndGet()).columns(List.of("id"))),
                  () -> spark.sql(sql.apply(run.get())).collectAsList()));
      Report.line("the bare call to Lance", seconds[0], "");
      Report.line(
          "through Spark", seconds[1], Math.round(1000 * (seconds[1] - seconds[0])) + " ms more");
    }
  }

  private static void drain(Dataset dataset, ScanOptions.Builder options) {
    int rows = 0;
    try (LanceScanner scanner = dataset.newScan(options.build());
        ArrowReader reader = scanner.scanBatches()) {
      while (reader.loadNextBatch()) {
        rows += reader.getVectorSchemaRoot().getRowCount();
      }
    } catch (Exception e) {
      throw new IllegalStateException("A native search failed", e);
    }
    if (rows != VectorSet.K) {
      throw new IllegalStateException("A native search found " + rows + " rows");
    }
  }

  private static void createTables() {
    Bench.once(
        TABLE,
        spark -> {
          spark.sql("CREATE OR REPLACE TABLE " + TABLE + " AS " + DOCUMENTS);
          spark.table(TABLE).write().mode("overwrite").parquet(Bench.parquet(TABLE));
          Report.line(
              "indexing 1M documents",
              Report.seconds(
                  () -> spark.sql("ALTER TABLE " + TABLE + " CREATE INDEX i USING fts (body)")),
              "");
        });
  }
}
