package org.lance.spark.tools.bench;

import java.util.List;

/** Benchmarks the table function {@code nearest_join}, and the conditions that it takes. */
final class ConditionBench {
  private static final int ROWS = 1_000_000;
  private static final int PLANTED = 10_000;
  private static final double RECALL = 0.98;
  private static final String TABLE = "planted";
  private static final String QUERIES = "TABLE(SELECT * FROM " + TABLE + "_queries)";

  private ConditionBench() {}

  static void function() {
    KnnTables tables = new KnnTables(VectorSet.FASHION);
    String left = tables.queries();
    String right = tables.rows("ivf_flat");
    Report.heading(tables.data.title + ", ivf_flat, the default probes");
    double[] seconds =
        Report.warmSeconds(
            15,
            List.of(
                () -> tables.join(left, right, "APPROX").collectAsList(),
                () ->
                    tables
                        .spark
                        .sql(
                            "SELECT query.id AS query, match.id FROM nearest_join(TABLE(%s), TABLE(%s))"
                                .formatted(left, right))
                        .collectAsList()));
    Report.line("the SQL join", seconds[0], "");
    Report.line("nearest_join", seconds[1], Report.ratio(seconds[1] / seconds[0], "the time"));
  }

  static void within() {
    createTables();
    String self = "TABLE(" + TABLE + "), TABLE(" + TABLE + "), differing => 'id', nprobes => ";
    int probes = 1;
    while (plantedShare(self + probes + ", within => 7") < RECALL) {
      probes++;
    }
    Report.heading(
        "A self join of 1M x 128 with "
            + PLANTED
            + " planted near-duplicates, "
            + probes
            + " probes");
    List<String> variants = List.of(self + probes + ", k => 10", self + probes + ", within => 7");
    double[] found = new double[variants.size()];
    double[] seconds =
        Report.medians(
            1, found.length, i -> Report.seconds(() -> found[i] = plantedShare(variants.get(i))));
    Report.line("k = 10", seconds[0], Report.recall(found[0]));
    Report.line(
        "within",
        seconds[1],
        Report.recall(found[1]) + ", " + Report.ratio(seconds[1] / seconds[0], "the time"));
  }

  static void matching() {
    createTables();
    Report.heading("10,000 x 1M x 128 in 1,000 tenants, exact");
    String join = QUERIES + ", TABLE(" + TABLE + "), exact => true";
    double[] seconds =
        Report.warmSeconds(3, List.of(() -> run(join), () -> run(join + ", matching => 'tenant'")));
    Report.line("no key", seconds[0], "");
    Report.line(
        "matching the tenant", seconds[1], Report.ratio(seconds[1] / seconds[0], "the time"));
  }

  static void filter() {
    createTables();
    Report.heading("10,000 x 1M x 128, ivf_flat, under a filter that keeps half of the rows");
    String join = QUERIES + ", TABLE(SELECT * FROM " + TABLE + " WHERE %s)";
    String opaque = "hash(tenant, tenant) != hash(tenant, tenant % 500)";
    double[] seconds =
        Report.warmSeconds(
            7,
            List.of(
                () -> run(join.formatted("tenant >= 500")),
                () ->
                    Bench.spark()
                        .sql("SELECT count(*) FROM " + TABLE + " WHERE " + opaque)
                        .collectAsList(),
                () -> run(join.formatted(opaque))));
    Report.line("pushed to Lance", seconds[0], "");
    Report.line("a scan of the filter's column", seconds[1], "");
    Report.line(
        "evaluated by Spark",
        seconds[2],
        Report.ratio(
            (seconds[2] - seconds[1]) / seconds[0], "the pushed one's time, plus the scan"));
  }

  private static void run(String arguments) {
    Bench.spark()
        .sql("SELECT sum(hash(query.id, match.id)) FROM nearest_join(" + arguments + ")")
        .collectAsList();
  }

  private static double plantedShare(String arguments) {
    return (double)
            Bench.spark()
                .sql(
                    "SELECT count_if(query.id - match.id = %d) FROM nearest_join(%s)"
                        .formatted(ROWS - PLANTED, arguments))
                .first()
                .getLong(0)
        / PLANTED;
  }

  /** The last rows are the first ones again, with a little noise. */
  private static void createTables() {
    Bench.once(
        TABLE,
        spark -> {
          Clusters.createTable(spark, TABLE + "_queries", VectorSet.QUERIES, 128, "-1 - id");
          spark.sql(
              "CREATE OR REPLACE TABLE %1$s_queries AS SELECT *, int(id %% 1000) AS tenant FROM %1$s_queries"
                  .formatted(TABLE));
          spark.sql(
              """
              CREATE OR REPLACE TABLE %1$s TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '128') AS
              SELECT id, int(id %% 1000) AS tenant,
                IF(id < %2$d, clustered(id), transform(clustered(id - %2$d), (x, d) -> float(x + hash(id, d) / 2.5e9))) AS v
              FROM range(0, %3$d, 1, 2)\
              """
                  .formatted(TABLE, ROWS - PLANTED, ROWS));
          spark.sql("ALTER TABLE " + TABLE + " CREATE INDEX i USING ivf_flat (v)");
        });
  }
}
