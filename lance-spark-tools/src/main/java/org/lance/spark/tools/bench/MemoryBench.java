package org.lance.spark.tools.bench;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** Measures the peak resident memory of statements, each in a JVM of its own with two tasks. */
public final class MemoryBench {
  private static final int HEAP_MEGABYTES = 2048;
  private static final int ROWS = 200_000;
  private static final int WIDE_ROWS = 2_200;

  private static final String VECTOR = "array(float(hash(id)), float(hash(id, 1)))";
  private static final String REPEATED = "repeat('abcd', 262144)";
  private static final String RANDOM = "aes_encrypt(" + REPEATED + ", '0123456789abcdef')";

  /** Short rows in two fragments. In the middle of each is half of the rows that hold 1 MiB. */
  private static final String WIDE_TABLE =
      "CREATE OR REPLACE TABLE wide TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '2') AS SELECT"
          + " id, "
          + VECTOR
          + " v, IF(id %% %1$d BETWEEN %2$d AND %3$d, %4$s, %5$s) payload"
          + " FROM range(0, 2 * %1$d, 1, 2)";

  private MemoryBench() {}

  static Map<String, Runnable> parts() {
    Map<String, Runnable> parts = new LinkedHashMap<>();
    parts.put("usual", MemoryBench::usual);
    parts.put("wide", () -> IntStream.of(1, 10).forEach(scale -> wide(scale, true)));
    parts.put("random", () -> wide(1, false));
    return parts;
  }

  /**
   * The entry point of a child JVM. Runs statements, and prints the seconds and the peak memory.
   */
  public static void main(String[] arguments) {
    SparkSession spark = Bench.spark();
    ChangeBench.registerModel(spark);
    double seconds =
        Report.seconds(
            () -> Stream.of(arguments).forEach(statement -> spark.sql(statement).collect()));
    System.out.println(seconds + " " + Report.peakMegabytes());
    System.exit(0);
  }

  private static void usual() {
    ScanBench.makeTables();
    Report.heading("10M rows of mixed columns, under a 2 GB heap");
    measure("Spark alone", "SELECT sum(hash(id)) FROM range(10000000)");
    measure("SELECT", "SELECT sum(hash(*)) FROM mixed");
    measure("A copy", "CREATE OR REPLACE TABLE copied AS SELECT * FROM mixed");
    Bench.spark().sql("DROP TABLE copied");
  }

  private static void wide(int scale, boolean compressible) {
    int perFragment = scale * ROWS / 2;
    int first = perFragment / 2 + 1;
    int last = first + scale * WIDE_ROWS / 2 - 1;
    Report.heading(
        "%d rows, of which %d hold 1 MiB of %s, under a 2 GB heap"
            .formatted(
                scale * ROWS, scale * WIDE_ROWS, compressible ? "repeated text" : "random bytes"));
    measure(
        "CREATE TABLE",
        compressible
            ? WIDE_TABLE.formatted(perFragment, first, last, REPEATED, "string(id)")
            : WIDE_TABLE.formatted(perFragment, first, last, RANDOM, "binary(string(id))"));
    measure("SELECT", "SELECT sum(octet_length(payload)) FROM wide");
    measure("SELECT with a filter", "SELECT sum(octet_length(payload)) FROM wide WHERE id > 5");
    measure(
        "A NEAREST join that matches the wide rows",
        ("SELECT sum(octet_length(payload)) FROM (SELECT "
                + VECTOR
                + " q FROM range(0, %d, 1, 2)"
                + " WHERE id %% %d BETWEEN %d AND %d) JOIN wide"
                + " EXACT NEAREST 1 BY DISTANCE vector_l2_distance(q, v)")
            .formatted(2 * perFragment, perFragment, first, last));
    measure("OPTIMIZE", "OPTIMIZE wide WITH (target_rows_per_fragment = " + 2 * perFragment + ")");
    Bench.spark().sql("DROP TABLE wide");
  }

  private static void measure(String label, String statement) {
    measure(label, HEAP_MEGABYTES, statement);
  }

  /** The heap is resident from the start, so that the rest of the peak is outside it. */
  static void measure(String label, int heapMegabytes, String... statements) {
    double[] printed =
        ChildProcess.java(
            heapMegabytes + "m",
            List.of("-XX:+AlwaysPreTouch"),
            System.getProperty("java.class.path"),
            MemoryBench.class,
            (Object[]) statements);
    long peak = Math.round(printed[1]);
    Report.line(
        label,
        printed[0],
        "peak %d MB resident, %d MB outside the heap".formatted(peak, peak - heapMegabytes));
  }
}
