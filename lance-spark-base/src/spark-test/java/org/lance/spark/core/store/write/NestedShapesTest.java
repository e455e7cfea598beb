package org.lance.spark.core.store.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.lance.spark.testing.ChildSpark;

/**
 * Hunts for nested shapes that Lance cannot read back. It runs in a child JVM, which one may abort.
 */
class NestedShapesTest {
  private static final int ROWS = 180_000;

  @Test
  void randomNestedColumnsSurviveAWriteAndACompaction(@TempDir Path folder) throws Exception {
    int shapes = Integer.getInteger("lance.test.shapes", 5);

    String output = ChildSpark.run(folder, Map.of(), NestedShapesTest.class, 0, shapes);

    List<String> outcomes = output.lines().filter(line -> line.startsWith("outcome")).toList();
    assertThat(outcomes)
        .hasSize(shapes)
        .allMatch(line -> line.matches("outcome of \\d+: (stored|NULL structs)"));
    assertThat(outcomes).filteredOn(line -> line.endsWith("stored")).hasSizeGreaterThan(shapes / 2);
  }

  public static void main(String[] arguments) {
    SparkSession spark = ChildSpark.start();
    for (int seed = Integer.parseInt(arguments[0]); seed < Integer.parseInt(arguments[1]); seed++) {
      Random random = new Random(new SplittableRandom(seed).nextLong());
      String column = new RandomColumn(random, ROWS).sql();
      String format = column.contains("map(") || random.nextBoolean() ? "2.2" : "2.1";
      System.out.println("shape " + seed + " in format " + format + ": " + column);
      System.out.println(
          "outcome of " + seed + ": " + outcome(spark, column, format, random.nextInt(4) == 0));
    }
    spark.stop();
  }

  private static String outcome(
      SparkSession spark, String column, String format, boolean stableIds) {
    spark
        .sql(
            "SELECT id, id %% 2000 AS place, %s AS c FROM range(0, %d, 1, 1)"
                .formatted(column, ROWS))
        .createOrReplaceTempView("expected");
    try {
      spark.sql(
          "CREATE TABLE lance.t TBLPROPERTIES ('file_format_version' = '%s', 'enable_stable_row_ids' = '%s') AS TABLE expected"
              .formatted(format, stableIds));
      // Deleted rows make the batches end elsewhere than the pages do.
      spark.sql("DELETE FROM lance.t WHERE id % 7 = 0");
      List<Row> expected = checksums(spark, "(SELECT * FROM expected WHERE id % 7 <> 0)");
      assertThat(checksums(spark, "lance.t")).as("written").isEqualTo(expected);
      spark.sql("OPTIMIZE lance.t");
      spark.read().option("batch_size", 777).table("lance.t").createOrReplaceTempView("compacted");
      assertThat(checksums(spark, "compacted")).as("compacted").isEqualTo(expected);
      return "stored";
    } catch (Exception | AssertionError e) {
      return e.toString().contains("mixes NULL structs")
          ? "NULL structs"
          : e.toString().replace('\n', ' ');
    } finally {
      spark.sql("DROP TABLE IF EXISTS lance.t");
    }
  }

  /** Reads all the rows, and then fetches a few from all over the table. */
  private static List<Row> checksums(SparkSession spark, String rows) {
    return Stream.of(rows, "(SELECT * FROM " + rows + " ORDER BY place, id LIMIT 70)")
        .map(some -> spark.sql("SELECT count(*), sum(hash(id, string(c))) FROM " + some).first())
        .toList();
  }
}
