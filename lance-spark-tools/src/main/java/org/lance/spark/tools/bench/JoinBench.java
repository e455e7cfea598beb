package org.lance.spark.tools.bench;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.lance.spark.config.Settings;

/**
 * Benchmarks storage-partitioned joins on tables shaped like TPC-H's lineitem and orders, both
 * partitioned by region and year, or else bucketed and sorted by the order.
 */
final class JoinBench {
  private static final int ORDERS = 2_500_000;

  /** Enough to get three warm-up runs, which a JVM's first join needs before its time settles. */
  private static final int RUNS = 7;

  private static final String KEYS =
      "element_at(array('AFRICA', 'AMERICA', 'ASIA', 'EUROPE', 'MIDDLE EAST'), pmod(hash(orderkey,"
          + " 1), 5) + 1) AS region, 1992 + pmod(hash(orderkey, 2), 7) AS year";
  private static final String BY_ORDER =
      "SELECT /*+ %s(o) */ count(*), sum(l.price * (1 - l.discount)), sum(o.total), max(o.priority)"
          + " FROM $lineitem l JOIN $orders o USING (region, year, orderkey)";
  private static final Map<String, String> JOINS =
      new TreeMap<>(
          Map.of(
              "hash join on the keys and the order",
              BY_ORDER.formatted("SHUFFLE_HASH"),
              "merge join on the keys and the order",
              BY_ORDER.formatted("MERGE"),
              "merge join on sorted buckets of the order",
              BY_ORDER.formatted("MERGE").replace("region, year, ", "").replace("$", "$sorted_"),
              "each line against its partition's largest order",
              "SELECT count(*), sum(l.price * (1 - l.discount)), sum(o.total) FROM $lineitem l"
                  + " JOIN (SELECT region, year, max(total) AS total FROM $orders GROUP BY"
                  + " region, year) o USING (region, year)"));
  private static final String CREATE =
      "CREATE TABLE %s USING %s PARTITIONED BY (region, year) AS SELECT * FROM parquet_%s";
  private static final String CREATE_SORTED =
      "CREATE TABLE %s USING %s PARTITIONED BY (bucket(16, orderkey)) TBLPROPERTIES"
          + " ('lance.sort.columns' = 'orderkey') AS SELECT * FROM parquet_%s";
  private static final List<String> TABLES = List.of("lineitem", "orders");

  private JoinBench() {}

  static Map<String, Runnable> parts() {
    Map<String, Runnable> parts = new LinkedHashMap<>();
    parts.put("spark3", () -> join(Environment.OURS_ON_3_5));
    parts.put("spark4", () -> join(Environment.OURS_ON_4_2));
    parts.put("write", JoinBench::write);
    parts.put("planning", JoinBench::planning);
    return parts;
  }

  /**
   * Creates the tables. Each line item belongs to a random order. Prices and discounts are binary
   * fractions, so their sums do not depend on the order of addition.
   */
  private static void makeTables() {
    Bench.once(
        "joined",
        spark -> {
          spark
              .range(0, 4L * ORDERS, 1, 10)
              .selectExpr("id", "pmod(xxhash64(id), " + ORDERS + ") AS orderkey")
              .createOrReplaceTempView("lines");
          spark
              .range(0, ORDERS, 1, 4)
              .selectExpr("id", "id AS orderkey")
              .createOrReplaceTempView("heads");
          spark
              .sql(
                  "SELECT orderkey, pmod(hash(id, 3), 200000) AS partkey, pmod(hash(id, 4), 50) + 1"
                      + " AS quantity, pmod(hash(id, 5), 400000) / 4D AS price, pmod(hash(id, 6),"
                      + " 8) / 64D AS discount, date_from_unix_date(8000 + pmod(hash(id, 7), 2500))"
                      + " AS shipdate, concat('line ', hex(xxhash64(id, 8))) AS comment, "
                      + KEYS
                      + " FROM lines")
              .write()
              .mode("overwrite")
              .parquet(Bench.parquet("lineitem"));
          spark
              .sql(
                  "SELECT orderkey, pmod(hash(id, 3), 150000) AS custkey, pmod(hash(id, 4),"
                      + " 2000000) / 4D AS total, pmod(hash(id, 5), 5) AS priority, concat('order"
                      + " ', hex(xxhash64(id, 6))) AS comment, "
                      + KEYS
                      + " FROM heads")
              .write()
              .mode("overwrite")
              .parquet(Bench.parquet("orders"));
          for (String table : TABLES) {
            spark.sql(Bench.parquetView(table));
            spark.sql(
                CREATE.formatted(table, "lance", table).replace("CREATE", "CREATE OR REPLACE"));
            spark.sql(
                CREATE_SORTED
                    .formatted("sorted_" + table, "lance", table)
                    .replace("CREATE", "CREATE OR REPLACE"));
          }
        });
  }

  private static void join(Environment environment) {
    makeTables();
    boolean withIceberg = environment == Environment.OURS_ON_3_5;
    List<String> setUp =
        new ArrayList<>(
            List.of(
                "SET spark.sql.autoBroadcastJoinThreshold = -1",
                "SET spark.sql.sources.v2.bucketing.enabled = true",
                "SET spark.sql.sources.v2.bucketing.pushPartValues.enabled = true",
                "SET spark.sql.requireAllClusterKeysForCoPartition = false"));
    if (withIceberg) {
      setUp.addAll(icebergTables());
    }
    List<String> titles = List.copyOf(JOINS.keySet());
    List<List<Comparison.Timing>> timings =
        environment.measure(
            setUp, JOINS.values().stream().map(query -> comparison(query, withIceberg)).toList());
    for (int i = 0; i < titles.size(); i++) {
      Report.heading(
          "10M lines and 2.5M orders, " + titles.get(i) + ", warm: " + environment.title);
      double ours = timings.get(i).get(0).seconds();
      Iterator<String> names =
          List.of("Lance", "Lance, reporting off", "Iceberg on Parquet, storage-partitioned")
              .iterator();
      for (Comparison.Timing timing : timings.get(i)) {
        Report.line(
            names.next(),
            timing.seconds(),
            Report.ratio(timing.seconds() / ours, "our time")
                + ", "
                + timing.shuffledBytes()
                + " bytes shuffled");
      }
    }
    Report.note(
        "Without a shuffle for the join, each task still sends its one row of sums to the last.");
  }

  private static Comparison comparison(String query, boolean withIceberg) {
    String reporting = "SET " + Settings.PARTITION_REPORTING.key() + " = ";
    String lance = query.replace("$", "lance.");
    List<List<String>> variants =
        List.of(
            List.of(reporting + true, lance),
            List.of(reporting + false, lance),
            List.of(query.replace("$", "ice.db.")));
    return new Comparison(RUNS, List.copyOf(variants.subList(0, withIceberg ? 3 : 2)));
  }

  private static List<String> icebergTables() {
    List<String> statements =
        new ArrayList<>(
            List.of(
                "SET spark.sql.catalog.ice = org.apache.iceberg.spark.SparkCatalog",
                "SET spark.sql.catalog.ice.type = hadoop",
                "SET spark.sql.catalog.ice.warehouse = " + Bench.DATA.resolve("iceberg"),
                "SET `spark.sql.iceberg.planning.preserve-data-grouping` = true"));
    for (String table : TABLES) {
      statements.add(Bench.parquetView(table));
      statements.add(CREATE.formatted("IF NOT EXISTS ice.db." + table, "iceberg", table));
      // Iceberg's scans report no order, but Spark sorts rows faster that are sorted already.
      statements.add(
          CREATE_SORTED.formatted("IF NOT EXISTS ice.db.sorted_" + table, "iceberg", table)
              + " ORDER BY orderkey");
    }
    return statements;
  }

  private static void write() {
    makeTables();
    Report.heading(
        "Writing the 10M lines into 35 partitions, zonemaps included, warm: "
            + Environment.OURS_ON_4_2.title);
    Comparison comparison =
        new Comparison(
            3,
            List.of(
                List.of(
                    "DROP TABLE IF EXISTS lance.written",
                    CREATE.formatted("lance.written", "lance", "lineitem")),
                List.of(
                    "DROP TABLE IF EXISTS written",
                    CREATE.formatted("written", "parquet", "lineitem"))));
    List<Comparison.Timing> timings =
        Environment.OURS_ON_4_2
            .measure(List.of(Bench.parquetView("lineitem")), List.of(comparison))
            .get(0);
    double ours = timings.get(0).seconds();
    Report.line("Lance", ours, Report.ratio(ours / timings.get(1).seconds(), "Parquet's time"));
    Report.line("Parquet, which does not shuffle", timings.get(1).seconds(), "");
  }

  private static void planning() {
    Report.heading("Planning a self join on two keys, from the SQL text to the grouped splits");
    Bench.spark().conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    for (int keys : new int[] {100, 1000, 10_000}) {
      String table = "keys_" + keys;
      Bench.once(
          table,
          spark ->
              spark.sql(
                  "CREATE OR REPLACE TABLE %s PARTITIONED BY (region, year) AS SELECT concat('r', id %% 100) AS region, id DIV 100 AS year, id AS x FROM range(%s)"
                      .formatted(table, keys)));
      String query = "SELECT * FROM %1$s a JOIN %1$s b USING (region, year)".formatted(table);
      Bench.timePlanning(keys + " partitions", query);
      if (Bench.spark()
          .sql(query)
          .queryExecution()
          .executedPlan()
          .toString()
          .contains("Exchange")) {
        throw new IllegalStateException("The join of " + table + " shuffles");
      }
    }
  }
}
