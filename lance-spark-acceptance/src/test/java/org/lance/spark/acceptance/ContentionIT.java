package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.Child;
import org.lance.spark.testing.SparkSuite;

/** Four processes append to, delete from and optimize one table, while this one reads it. */
class ContentionIT extends SparkSuite {
  private static final int WRITERS = 4;
  private static final int STATEMENTS_EACH = 50;
  private static final int BATCH_ROWS = 20;

  /** Prints each batch that it has added or deleted, and each conflict. */
  static final class Writer {
    private Writer() {}

    public static void main(String[] arguments) throws IOException {
      int first = 1000 * Integer.parseInt(arguments[0]);
      Random random = new Random(first);
      List<Integer> mine = new ArrayList<>();
      try (SparkSession spark = Drivers.session()) {
        for (int done = 0, batch = first; done < STATEMENTS_EACH; batch++) {
          assertThat(batch - first).as("statements tried").isLessThan(4 * STATEMENTS_EACH);
          try {
            int choice = mine.isEmpty() ? 0 : random.nextInt(10);
            if (choice < 6) {
              spark.sql(
                  "INSERT INTO t SELECT %s, id, id %% 2 FROM range(%s)"
                      .formatted(batch, BATCH_ROWS));
              mine.add(batch);
              System.out.println("added " + batch);
            } else if (choice < 9) {
              int place = random.nextInt(mine.size());
              spark.sql("DELETE FROM t WHERE batch = " + mine.get(place));
              System.out.println("deleted " + mine.remove(place));
            } else {
              spark.sql("OPTIMIZE t");
              System.out.println("optimized");
            }
            done++;
          } catch (RuntimeException e) {
            System.out.println("failed: " + e.getMessage());
          }
        }
      }
    }
  }

  @Test
  void everyAcknowledgedRowIsThereOnce() throws Exception {
    sql(
        "CREATE TABLE t (batch INT, id BIGINT, k INT) PARTITIONED BY (k) TBLPROPERTIES"
            + " ('lance.zonemap.columns' = 'batch')");
    List<Child> writers = new ArrayList<>();
    List<String> said = new ArrayList<>();
    int reads = 0;
    try {
      for (int i = 0; i < WRITERS; i++) {
        writers.add(
            Drivers.start(
                folder,
                Map.of("spark.sql.catalog.lance.root", folder.toString()),
                Writer.class,
                i));
      }
      for (; writers.stream().anyMatch(Child::isAlive); reads++) {
        wholeBatches();
        Thread.sleep(200);
      }
      for (Child writer : writers) {
        said.addAll(writer.finish().lines().toList());
      }
    } finally {
      writers.forEach(Child::close);
    }

    Set<String> expected = new TreeSet<>(after("added ", said));
    expected.removeAll(after("deleted ", said));
    List<String> failures = after("failed: ", said);
    int versions = rows("SHOW VERSIONS FROM t").size();
    System.out.printf("%s versions, %s reads, %s conflicts%n", versions, reads, failures.size());
    assertThat(wholeBatches()).isNotEmpty().containsExactlyInAnyOrderElementsOf(expected);
    assertThat(versions).isGreaterThan(WRITERS * STATEMENTS_EACH);
    assertThat(said).contains("optimized");
    assertThat(failures)
        .allMatch(message -> message.matches("Another writer has .* run the statement again\\."));
  }

  private List<String> wholeBatches() {
    List<Row> batches =
        sql("SELECT batch, count(*), count(DISTINCT id) FROM t WHERE batch >= 0 GROUP BY batch")
            .collectAsList();
    assertThat(batches)
        .allMatch(row -> row.getLong(1) == BATCH_ROWS && row.getLong(2) == BATCH_ROWS);
    return batches.stream().map(row -> row.get(0).toString()).toList();
  }

  private static List<String> after(String start, List<String> lines) {
    return lines.stream()
        .filter(line -> line.startsWith(start))
        .map(line -> line.substring(start.length()))
        .toList();
  }
}
