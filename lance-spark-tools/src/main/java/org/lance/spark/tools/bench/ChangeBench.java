package org.lance.spark.tools.bench;

import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.types.DataTypes;
import org.lance.spark.tools.EmbeddedSpark;

/** Benchmarks backfills, streams and branches. */
final class ChangeBench {
  private static final int ROWS = 200_000;
  private static final int DIMENSION = 128;
  private static final int BATCHES = 1000;
  private static final int TIMED_BATCHES = 100;

  private static final String EMBEDDING = "embed(crc32(image))";

  private static final String VIEW =
      "CREATE OR REPLACE TEMP VIEW embedded AS SELECT _rowaddr, " + EMBEDDING + " AS emb FROM %s";

  private ChangeBench() {}

  static Map<String, Runnable> parts() {
    Map<String, Runnable> parts = new LinkedHashMap<>();
    parts.put("backfill", ChangeBench::backfill);
    parts.put("memory", ChangeBench::memory);
    parts.put("stream", ChangeBench::stream);
    return parts;
  }

  /** Registers a function that stands for a model. Its floats do not compress. */
  static void registerModel(SparkSession spark) {
    UDF1<Long, float[]> model =
        seed -> {
          SplittableRandom random = new SplittableRandom(seed);
          float[] vector = new float[DIMENSION];
          for (int i = 0; i < DIMENSION; i++) {
            vector[i] = random.nextFloat();
          }
          return vector;
        };
    spark.udf().register("embed", model, DataTypes.createArrayType(DataTypes.FloatType, false));
  }

  private static void makeImages(String table, int rows, int bytes) {
    Bench.spark()
        .sql(
            ("CREATE OR REPLACE TABLE %s AS SELECT id, aes_encrypt(repeat('a', %d) || id,"
                    + " '0123456789abcdef') AS image FROM range(0, %d, 1, %d)")
                .formatted(table, bytes, rows, Math.max(2, rows / 100_000)));
    Bench.spark()
        .sql(
            "ALTER TABLE %s SET TBLPROPERTIES ('emb.arrow.fixed-size-list.size' = '%d')"
                .formatted(table, DIMENSION));
  }

  private static void backfill() {
    SparkSession spark = Bench.spark();
    registerModel(spark);
    makeImages("images", ROWS, 10_000);
    spark.table("images").write().mode("overwrite").parquet(Bench.parquet("images"));
    spark.sql(VIEW.formatted("images"));
    Report.heading("Adding 128 floats to 200,000 rows of 10 KB, warm");
    List<String> ways =
        List.of(
            "ALTER TABLE images ADD COLUMNS emb FROM embedded",
            "UPDATE images SET emb = " + EMBEDDING);
    long[] written = new long[ways.size()];
    double[] seconds =
        Report.medians(
            3,
            ways.size() + 1,
            way -> {
              if (way == ways.size()) {
                return Report.seconds(ChangeBench::rewriteParquet);
              }
              spark.sql("RESTORE TABLE images TO VERSION AS OF 2");
              if (way == 1) {
                spark.sql("ALTER TABLE images ADD COLUMN emb ARRAY<FLOAT>");
              }
              long before = bytesOf("images");
              double taken = Report.seconds(() -> spark.sql(ways.get(way)));
              written[way] = bytesOf("images") - before;
              return taken;
            });
    for (int way = 0; way < ways.size(); way++) {
      Report.line(
          way == 0 ? "ADD COLUMNS ... FROM" : "UPDATE",
          seconds[way],
          Report.ratio(seconds[2] / seconds[way], "Parquet's speed; ")
              + Report.ratio(written[way] / (4.0 * ROWS * DIMENSION), "the column's bytes"));
    }
    Report.line("Rewriting the table as Parquet", seconds[2], "");
    long before = bytesOf("images");
    double branching = Report.seconds(() -> spark.sql("ALTER TABLE images CREATE BRANCH b"));
    Report.line("CREATE BRANCH", branching, "writes " + (bytesOf("images") - before) + " bytes");
    spark.sql("DROP TABLE images");
    Stream.of("images", "rewritten")
        .forEach(name -> FileUtils.deleteQuietly(new File(Bench.parquet(name))));
  }

  private static void rewriteParquet() {
    Bench.spark()
        .read()
        .parquet(Bench.parquet("images"))
        .selectExpr("*", EMBEDDING + " AS emb")
        .write()
        .mode("overwrite")
        .parquet(Bench.parquet("rewritten"));
  }

  private static void memory() {
    Report.heading("Adding 128 floats to rows of 1 KB, under a 1 GB heap");
    for (int rows : new int[] {ROWS, 10 * ROWS}) {
      makeImages("small", rows, 1000);
      MemoryBench.measure(
          rows + " rows",
          1024,
          VIEW.formatted("small"),
          "ALTER TABLE small ADD COLUMNS emb FROM embedded");
      Bench.spark().sql("DROP TABLE small");
    }
  }

  private static void stream() {
    SparkSession spark = Bench.spark();
    spark.sql(
        "CREATE OR REPLACE TABLE arriving AS SELECT id, hash(id) AS h FROM range("
            + 100 * BATCHES
            + ")");
    spark.sql("DROP TABLE IF EXISTS streamed");
    spark.sql(
        "CREATE TABLE streamed (id BIGINT, h INT) TBLPROPERTIES ('lance.zonemap.columns' = 'id')");
    Report.heading("A stream of 1,000 batches of 100 rows: the mean batch");
    double[] parquet = batchSeconds("parquet", EmbeddedSpark.temporaryFolder());
    double[] lance = batchSeconds("lance", Bench.DATA.resolve("streamed.lance"));
    Report.line("to Parquet, the first hundred", parquet[0], "");
    Report.line("to Parquet, the last hundred", parquet[1], "");
    Report.line(
        "to Lance with a zonemap, the first hundred",
        lance[0],
        Report.ratio(lance[0] / parquet[0], "Parquet's time"));
    Report.line(
        "to Lance with a zonemap, the last hundred",
        lance[1],
        Report.ratio(lance[1] / parquet[1], "Parquet's time; ")
            + Report.ratio(lance[1] / lance[0], "the first"));
    Stream.of("arriving", "streamed").forEach(table -> spark.sql("DROP TABLE " + table));
  }

  /** Returns the mean seconds of the first batches and of the last. */
  private static double[] batchSeconds(String format, Path target) {
    Bench.spark().conf().set("spark.sql.streaming.numRecentProgressUpdates", 2 * BATCHES);
    try {
      StreamingQuery query =
          Bench.spark()
              .readStream()
              .option("maxRowsPerTrigger", 100)
              .table("arriving")
              .writeStream()
              .format(format)
              .trigger(Trigger.AvailableNow())
              .option("checkpointLocation", EmbeddedSpark.temporaryFolder().toString())
              .start(target.toString());
      query.awaitTermination();
      double[] seconds =
          Arrays.stream(query.recentProgress())
              .mapToDouble(batch -> batch.batchDuration() / 1e3)
              .toArray();
      return IntStream.of(0, BATCHES - TIMED_BATCHES)
          .mapToDouble(
              first -> Arrays.stream(seconds, first, first + TIMED_BATCHES).average().orElseThrow())
          .toArray();
    } catch (StreamingQueryException e) {
      throw new IllegalStateException(e);
    }
  }

  private static long bytesOf(String table) {
    return FileUtils.sizeOfDirectory(Bench.DATA.resolve(table + ".lance").toFile());
  }
}
