package org.lance.spark.tools.bench;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.lance.spark.config.Settings;
import org.lance.spark.core.store.table.StoreException;

/** Benchmarks tables of awkward shapes: thousands of columns, and thousands of tiny partitions. */
final class ShapeBench {
  private static final List<String> TYPES = List.of("FLOAT", "BIGINT", "DOUBLE", "INT", "STRING");
  private static final int WIDE_ROWS = 20_000;

  private ShapeBench() {}

  static Map<String, Runnable> parts() {
    Map<String, Runnable> parts = new LinkedHashMap<>();
    parts.put("wide", ShapeBench::wide);
    parts.put("partitions", ShapeBench::partitions);
    parts.put("top", ShapeBench::top);
    parts.put("races", ShapeBench::races);
    return parts;
  }

  private static void wide() {
    SparkSession spark = Bench.spark();
    Report.heading("Nine tenths of the columns of " + WIDE_ROWS + " rows, warm");
    for (int columns : new int[] {500, 3000}) {
      String table = "columns_" + columns;
      Bench.once(
          table,
          session -> {
            session
                .range(0, WIDE_ROWS, 1, 2)
                .selectExpr(
                    IntStream.range(0, columns)
                        .mapToObj(
                            i ->
                                "CAST(hash(id, %d) AS %s) AS c%1$d"
                                    .formatted(i, TYPES.get(i % TYPES.size())))
                        .toArray(String[]::new))
                .write()
                .mode("overwrite")
                .parquet(Bench.parquet(table));
            session.read().parquet(Bench.parquet(table)).writeTo(table).createOrReplace();
          });
      spark.sql(Bench.parquetView(table));
      String query =
          IntStream.range(0, columns * 9 / 10)
              .mapToObj(i -> "c" + i)
              .collect(joining(", ", "SELECT ", " FROM "));
      double[] seconds =
          Report.warmSeconds(
              3,
              Stream.of(table, "parquet_" + table)
                  .<Runnable>map(
                      name ->
                          () ->
                              spark
                                  .sql(query + name)
                                  .write()
                                  .format("noop")
                                  .mode("overwrite")
                                  .save())
                  .toList());
      Report.line(
          columns + " columns",
          seconds[0],
          Report.ratio(seconds[0] / seconds[1], "Parquet's time"));
    }
  }

  private static void partitions() {
    Report.heading("GROUP BY on partitions of 10 rows, warm");
    double fewest = 0;
    for (int keys : new int[] {800, 8000}) {
      String table = "partitions_" + keys;
      Bench.once(
          table,
          session ->
              session.sql(
                  "CREATE OR REPLACE TABLE %s PARTITIONED BY (k) AS SELECT id DIV 10 AS k, id FROM range(%d)"
                      .formatted(table, 10 * keys)));
      double[] seconds =
          withAndWithout(
              Settings.PARTITION_REPORTING.key(),
              "SELECT k, sum(id) FROM " + table + " GROUP BY k");
      fewest = fewest == 0 ? seconds[0] : fewest;
      Report.line(
          keys + " partitions",
          seconds[0],
          Report.ratio(seconds[0] / seconds[1], "the time with no keys; ")
              + Report.ratio(seconds[0] / fewest, "that of 800"));
    }
  }

  private static void top() {
    Bench.once(
        "roughly_ordered",
        spark ->
            spark.sql(
                "CREATE OR REPLACE TABLE roughly_ordered TBLPROPERTIES ('lance.zonemap.columns' ="
                    + " 'at') AS SELECT id, 1000 * id + pmod(hash(id), 5000000) AS at FROM range(0,"
                    + " 2000000, 1, 2)"));
    Report.heading("2M rows that are roughly in order, warm");
    double column = ScanBench.bytesRead("SELECT max(at) FROM roughly_ordered");
    Map.of(
            "the top 5", "SELECT * FROM roughly_ordered ORDER BY at DESC LIMIT 5",
            "COUNT(*) of three quarters",
                "SELECT count(*) FROM roughly_ordered WHERE at > 500000000")
        .forEach(
            (title, query) -> {
              double[] seconds = withAndWithout(Settings.SLICES.key(), query);
              Report.line(
                  title,
                  seconds[0],
                  Report.ratio(seconds[0] / seconds[1], "the time with slicing off; reads ")
                      + Report.ratio(ScanBench.bytesRead(query) / column, "the column"));
            });
  }

  /** Times a query with a flag set to true, and then to false. */
  static double[] withAndWithout(String flag, String query) {
    SparkSession spark = Bench.spark();
    double[] seconds =
        Report.warmSeconds(
            11,
            Stream.of(true, false)
                .<Runnable>map(
                    value ->
                        () -> {
                          spark.conf().set(flag, value);
                          spark.sql(query).collectAsList();
                        })
                .toList());
    spark.conf().unset(flag);
    return seconds;
  }

  private static void races() {
    SparkSession spark = Bench.spark();
    spark.sql("CREATE OR REPLACE TABLE raced AS SELECT id, 0L AS x FROM range(0, 100000, 1, 10)");
    AtomicBoolean done = new AtomicBoolean();
    CompletableFuture<Void> optimizing =
        CompletableFuture.runAsync(
            () -> {
              while (!done.get()) {
                lands("OPTIMIZE raced");
              }
            },
            task -> new Thread(task).start());
    long landed =
        IntStream.range(0, 15)
            .filter(
                i ->
                    lands(
                        ("MERGE INTO raced t USING (SELECT 100 * id + %d AS id, 1L AS x FROM"
                                + " range(1000)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *")
                            .formatted(i)))
            .count();
    done.set(true);
    optimizing.join();
    Report.heading("15 MERGEs of other rows each, beside OPTIMIZE in a loop");
    Report.note(
        landed
            + " landed, and changed "
            + spark.sql("SELECT sum(x) FROM raced").first().get(0)
            + " rows");
    spark.sql("DROP TABLE raced");
  }

  private static boolean lands(String statement) {
    try {
      Bench.spark().sql(statement);
      return true;
    } catch (StoreException.Conflict e) {
      return false;
    }
  }
}
