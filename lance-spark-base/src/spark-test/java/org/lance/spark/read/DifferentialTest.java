package org.lance.spark.read;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.RandomSql;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/**
 * Random predicates, top rows and joins on tables with random layouts and histories give plain
 * Spark's rows. For a long run, pass {@code -Dlance.test.cases=20000}; {@code -Dlance.test.seed} is
 * the first table's seed.
 */
class DifferentialTest extends SparkSuite {
  private static final int CASES_PER_TABLE = 40;
  private static final int ROWS = 400;
  private static final List<String> DIRECTIONS =
      List.of("", "", " DESC", " NULLS LAST", " DESC NULLS FIRST");
  private static final Pattern PUSHED_FILTER = Pattern.compile("filter: (?!none)");

  private final List<String> history = new ArrayList<>();
  private final Set<Long> live = new TreeSet<>();
  private String sortColumn = "";

  static IntStream seeds() {
    int first = Integer.getInteger("lance.test.seed", 0);
    return IntStream.range(
        first, first + Integer.getInteger("lance.test.cases", 200) / CASES_PER_TABLE);
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @MethodSource("seeds")
  void filtersGivePlainSparksRowsAndCounts(int seed) {
    set("spark.sql.adaptive.enabled", false);
    set("spark.sql.sources.v2.bucketing.enabled", true);
    set("spark.sql.sources.v2.bucketing.pushPartValues.enabled", true);
    set("spark.sql.codegen.wholeStage", false);
    set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    Random random = new Random(new SplittableRandom(seed).nextLong());
    RandomSql generator = new RandomSql(random);
    Dataset<Row> source = sql(generator.rows(ROWS));
    spark
        .createDataFrame(source.collectAsList(), source.schema())
        .createOrReplaceTempView("source");
    buildTable(random, generator, seed % 2 == 1);
    List<String> filters =
        Stream.generate(() -> generator.predicate(random.nextInt(4)))
            .limit(CASES_PER_TABLE)
            .toList();
    List<Row> truth =
        sql("SELECT id, " + String.join(", ", filters) + " FROM source").collectAsList();
    int pushed = 0;
    for (int i = 0; i < filters.size(); i++) {
      int column = i + 1;
      List<Long> expected =
          truth.stream()
              .filter(row -> live.contains(row.getLong(0)) && Boolean.TRUE.equals(row.get(column)))
              .map(row -> row.getLong(0))
              .toList();
      String from = " FROM t WHERE " + filters.get(i);
      Dataset<Row> selected = sql("SELECT id" + from);
      assertThat(selected.collectAsList().stream().map(row -> row.getLong(0)).sorted().toList())
          .as("seed %d, rows%s after %s", seed, from, history)
          .isEqualTo(expected);
      assertThat(sql("SELECT count(*)" + from).collectAsList().get(0).getLong(0))
          .as("seed %d, count%s after %s", seed, from, history)
          .isEqualTo(expected.size());
      pushed += PUSHED_FILTER.matcher(Results.plan(selected)).find() ? 1 : 0;
    }

    // A filter that is left to Spark would be compared with itself.
    assertThat(pushed).as("seed %d, filters pushed down", seed).isGreaterThan(CASES_PER_TABLE / 8);

    sql("SELECT * FROM source")
        .where(functions.col("id").isInCollection(live))
        .createOrReplaceTempView("plain_t");
    for (int i = 0; i < 6; i++) {
      String key = i < 3 ? generator.flatColumn() : sortColumn;
      String order = key + generator.pick(DIRECTIONS) + generator.pick(List.of("", ", id"));
      // Any of the rows that tie may be returned, and the two zeros tie.
      assertAsSpark(
          "t",
          "SELECT %s FROM (SELECT * FROM $t WHERE %s ORDER BY %s LIMIT %d)"
              .formatted(
                  order.endsWith("id") ? "id" : "hash(" + key + ")",
                  generator.pick(List.of("true", filters.get(i))),
                  order,
                  1 + random.nextInt(12)));
    }
    assertAsSpark(
        "t",
        "SELECT /*+ MERGE(a) */ a.id, b.id FROM $t a JOIN (SELECT * FROM $t WHERE id %% 40 = 0) b ON a.%1$s = b.%1$s"
            .formatted(sortColumn));
  }

  /** A table with a layout is sorted, and mostly partitioned by a transform of its sort column. */
  private void buildTable(Random random, RandomSql generator, boolean hasLayout) {
    sortColumn = generator.flatColumn();
    run(
        "CREATE TABLE t %s TBLPROPERTIES ('enable_stable_row_ids' = '%s'%s) AS SELECT * FROM source LIMIT 0"
            .formatted(
                hasLayout ? generator.partitioning(sortColumn) : "",
                random.nextBoolean(),
                hasLayout
                    ? ", 'lance.sort.columns' = '" + sortColumn + generator.pick(DIRECTIONS) + "'"
                    : ""));
    for (int first = 0; first < ROWS; ) {
      int end = Math.min(ROWS, first + 1 + random.nextInt(250));
      run("INSERT INTO t SELECT * FROM source WHERE id >= " + first + " AND id < " + end);
      LongStream.range(first, end).forEach(live::add);
      first = end;
      for (int changes = random.nextInt(4); changes > 0; changes--) {
        change(random, generator);
      }
    }
    if (hasLayout && random.nextBoolean()) {
      run("OPTIMIZE t WITH (sort = true, target_rows_per_fragment = 60)");
    }
  }

  private void change(Random random, RandomSql generator) {
    int kind = random.nextInt(10);
    if (kind < 6) {
      String method = kind < 4 ? "zonemap" : generator.pick(List.of("btree", "bitmap"));
      String column = generator.column();
      run(
          "ALTER TABLE t CREATE INDEX `%s_%s` USING %1$s (%s)%s"
              .formatted(
                  method,
                  column.replace('.', '_'),
                  column,
                  kind < 4 ? " WITH (rows_per_zone = " + (1 + random.nextInt(30)) + ")" : ""));
    } else if (kind < 8) {
      int run = generator.pick(List.of(1, 7, 60));
      int remainder = random.nextInt(4);
      history.add("delete id / " + run + " % 4 = " + remainder);
      otherWriter("t").delete("id / " + run + " % 4 = " + remainder);
      live.removeIf(id -> id / run % 4 == remainder);
    } else if (kind == 8) {
      // Lance cannot defer the remapping of stable row ids.
      boolean deferred =
          random.nextBoolean() && !otherWriter("t").call(table -> table.hasStableRowIds());
      history.add("compact, deferred: " + deferred);
      otherWriter("t").compact(deferred);
    } else {
      history.add("extend the indexes");
      otherWriter("t").addIndexSegment();
    }
  }

  private void run(String statement) {
    history.add(statement);
    sql(statement);
  }
}
