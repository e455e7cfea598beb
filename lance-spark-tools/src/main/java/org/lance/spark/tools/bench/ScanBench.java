package org.lance.spark.tools.bench;

import static java.util.stream.Collectors.toMap;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.config.Settings;

/** Benchmarks scans of 10M rows of mixed columns against Spark's Parquet reader in the same JVM. */
final class ScanBench {
  private static final int ROWS = 10_000_000;
  private static final int RUNS = 11;
  private static final String SUMS = "SELECT sum(id), sum(quantity), sum(price) FROM %s";
  private static final String RANGE =
      "SELECT sum(price), max(name), max(at) FROM %s WHERE id >= 4500000 AND id < 4510000";

  private record Case(String title, String query) {}

  private static final List<Case> CASES =
      List.of(
          new Case("sum of three numeric columns", SUMS),
          new Case("two string columns", "SELECT sum(length(name)), sum(length(category)) FROM %s"),
          new Case("filtered COUNT(*)", "SELECT count(*) FROM %s WHERE quantity > 40"),
          new Case("ORDER BY ... LIMIT 10", "SELECT * FROM %s ORDER BY price DESC, id LIMIT 10"),
          new Case("a 0.1% range on a zonemapped column", RANGE));

  private ScanBench() {}

  static Map<String, Runnable> parts() {
    Map<String, Runnable> parts = new LinkedHashMap<>();
    parts.put("spark4", () -> compare(Environment.OURS_ON_4_2));
    parts.put("spark3", () -> compare(Environment.OURS_ON_3_5));
    parts.put("released", () -> compare(Environment.RELEASED_ON_3_5));
    parts.put("slices", ScanBench::slices);
    parts.put("planning", ScanBench::planning);
    return parts;
  }

  /**
   * Generates rows of mixed types. Prices are multiples of a quarter, so that their sum does not
   * depend on the order of addition.
   */
  static Dataset<Row> mixedRows(SparkSession spark, int rows) {
    return spark
        .range(0, rows, 1, 10)
        .selectExpr(
            "id",
            "timestamp_seconds(1700000000 + id) AS at",
            "CAST(pmod(hash(id, 1), 50) + 1 AS INT) AS quantity",
            "pmod(hash(id, 2), 40000000) / 4D AS price",
            "CAST(pmod(hash(id, 3), 1000) / 100 AS FLOAT) AS rating",
            "concat('category-', pmod(hash(id, 4), 40)) AS category",
            "concat('user-', hex(xxhash64(id))) AS name",
            "date_from_unix_date(CAST(19000 + pmod(hash(id, 5), 1500) AS INT)) AS day",
            "hash(id, 6) > 0 AS flag");
  }

  static void makeTables() {
    Bench.once(
        "mixed",
        spark -> {
          mixedRows(spark, ROWS).createOrReplaceTempView("generated");
          spark.table("generated").write().mode("overwrite").parquet(Bench.parquet("mixed"));
          spark.sql(
              "CREATE OR REPLACE TABLE mixed TBLPROPERTIES ('lance.zonemap.columns' = 'id') AS"
                  + " SELECT * FROM generated");
        });
  }

  private static void compare(Environment environment) {
    makeTables();
    Report.heading("10M rows of mixed columns, warm: " + environment.title);
    List<List<Comparison.Timing>> timings =
        environment.measure(
            List.of(Bench.parquetView("mixed")),
            CASES.stream()
                .map(
                    each ->
                        Comparison.ofQueries(
                            RUNS,
                            each.query.formatted("lance.mixed"),
                            each.query.formatted("parquet_mixed")))
                .toList());
    for (int i = 0; i < CASES.size(); i++) {
      double lance = timings.get(i).get(0).seconds();
      Report.line(
          CASES.get(i).title,
          lance,
          Report.ratio(lance / timings.get(i).get(1).seconds(), "Parquet's time"));
    }
  }

  private static void slices() {
    makeTables();
    SparkSession spark = Bench.spark();
    Report.heading("Slices: " + Environment.OURS_ON_4_2.title);
    Map<String, Long> range = scanMetrics(spark, RANGE.formatted("mixed"));
    Map<String, Long> all =
        scanMetrics(spark, "SELECT max(id), sum(price), max(name), max(at) FROM mixed");
    double zoneBytes =
        (double) all.getOrDefault("lanceBytesRead", 0L)
            * range.getOrDefault("lancePlannedRows", 0L)
            / ROWS;
    Report.note(
        "a 0.1%% range plans %s rows and reads %s bytes, %s"
            .formatted(
                range.get("lancePlannedRows"),
                range.get("lanceBytesRead"),
                Report.ratio(
                    range.getOrDefault("lanceBytesRead", 0L) / zoneBytes,
                    "those rows' share of its columns")));
    double[] seconds =
        ShapeBench.withAndWithout(
            Settings.SLICES.key(), SUMS.formatted("mixed") + " WHERE id >= 0");
    Report.line(
        "a filter that prunes nothing",
        seconds[0],
        Report.ratio(seconds[0] / seconds[1], "the time with slicing off"));
  }

  static long bytesRead(String query) {
    return scanMetrics(Bench.spark(), query).getOrDefault("lanceBytesRead", 0L);
  }

  private static Map<String, Long> scanMetrics(SparkSession spark, String query) {
    spark.conf().set("spark.sql.adaptive.enabled", false);
    Dataset<Row> result = spark.sql(query);
    result.collectAsList();
    spark.conf().unset("spark.sql.adaptive.enabled");
    return Scala.toJava(result.queryExecution().executedPlan().collectLeaves().head().metrics())
        .stream()
        .collect(toMap(metric -> metric._1(), metric -> metric._2().value()));
  }

  private static void planning() {
    Report.heading(
        "Planning a range filter, from the SQL text to the splits, 10 zones to a fragment");
    for (int fragments : new int[] {100, 1000, 5000, 10_000}) {
      String table = "fragments_" + fragments;
      Bench.once(
          table,
          spark -> {
            spark
                .range(0, fragments * 100L)
                .writeTo(table)
                .option("max_rows_per_file", 100)
                .createOrReplace();
            spark.sql(
                "ALTER TABLE "
                    + table
                    + " CREATE INDEX z USING zonemap (id) WITH (rows_per_zone = 10)");
          });
      Bench.timePlanning(
          fragments + " fragments", "SELECT * FROM " + table + " WHERE id >= " + fragments * 50);
    }
  }
}
