package org.lance.spark;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/**
 * Random statements keep a table equal to a plain model of it, after each step and again through
 * time travel. For a long run, pass {@code -Dlance.test.histories=100}.
 */
class ModelTest extends SparkSuite {
  private static final int STEPS = 15;

  /** The columns after {@code id}, all of them INT. The first is the partition key, if any. */
  private final List<String> columns = new ArrayList<>(List.of("k", "c0"));

  private final Map<Integer, List<Integer>> model = new TreeMap<>();
  private final Map<String, List<String>> branches = new TreeMap<>();
  private final List<String> history = new ArrayList<>();
  private Random random = new Random(0);
  private int nextId;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("lance.test.histories", 2));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aTableStaysEqualToItsModel(int seed) {
    set("spark.sql.adaptive.enabled", false);
    set("spark.sql.codegen.wholeStage", false);
    set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    set("spark.sql.sources.v2.bucketing.enabled", true);
    set("spark.lance.index.minRowsPerTask", 5);
    random = new Random(new SplittableRandom(seed).nextLong());
    boolean partitioned = seed % 2 == 0;
    run(
        "CREATE TABLE t (id INT, k INT, c0 INT) %s TBLPROPERTIES ('enable_stable_row_ids' = '%s')",
        partitioned ? "PARTITIONED BY (k)" : "", random.nextBoolean());
    List<Runnable> kinds =
        List.of(
            this::insert,
            this::delete,
            this::update,
            this::merge,
            this::alter,
            this::index,
            this::backfill,
            this::branch,
            this::stream,
            () -> run("OPTIMIZE t WITH (target_rows_per_fragment = %d)", 5 + random.nextInt(40)));
    // Every kind of statement runs at least once, after an INSERT that gives it rows.
    List<Runnable> steps = new ArrayList<>(kinds);
    while (steps.size() < STEPS) {
      steps.add(kinds.get(random.nextInt(kinds.size())));
    }
    Collections.shuffle(steps.subList(1, STEPS), random);

    Map<Long, List<String>> byVersion = new TreeMap<>();
    for (Runnable step : steps) {
      step.run();
      int bound = random.nextInt(nextId);
      Dataset<Row> all = sql("SELECT * FROM t");
      assertThat(Results.rows(all)).as("%s", history).isEqualTo(expected(id -> true));
      assertThat(rows("SELECT * FROM t WHERE id > " + bound))
          .as("id > %d after %s", bound, history)
          .isEqualTo(expected(id -> id > bound));
      assertThat(Results.plan(all).contains("keys of (k)"))
          .as("%s", history)
          .isEqualTo(partitioned && !model.isEmpty());
      byVersion.put(otherWriter("t").version(), expected(id -> true));
    }
    byVersion.forEach(
        (version, rows) ->
            assertThat(rows("SELECT * FROM t VERSION AS OF " + version))
                .as("version %d of %s", version, history)
                .isEqualTo(rows));
    run("VACUUM t RETAIN 0 HOURS");
    branches.forEach(
        (name, rows) ->
            assertThat(rows("SELECT * FROM t.branch_" + name))
                .as("%s of %s", name, history)
                .isEqualTo(rows));
  }

  private void backfill() {
    boolean isNew = columns.size() == 1 || random.nextBoolean();
    if (isNew) {
      columns.add("c" + history.size());
      model.values().forEach(row -> row.add(null));
    }
    int filled = isNew ? columns.size() - 1 : 1 + random.nextInt(columns.size() - 1);
    int step = 1 + random.nextInt(3);
    run(
        "CREATE OR REPLACE TEMP VIEW n AS SELECT _rowaddr, id %% 3 AS %s FROM t WHERE id %% %d = 0",
        columns.get(filled), step);
    run("ALTER TABLE t %s COLUMNS %s FROM n", isNew ? "ADD" : "UPDATE", columns.get(filled));
    model.forEach(
        (id, row) -> row.set(filled, id % step == 0 ? Integer.valueOf(id % 3) : row.get(filled)));
  }

  private void branch() {
    String name = "b" + history.size();
    run("ALTER TABLE t CREATE BRANCH " + name);
    run("DELETE FROM t.branch_%s WHERE id %% 2 = 0", name);
    branches.put(name, expected(id -> id % 2 == 1));
  }

  private void stream() {
    Map<Integer, List<Integer>> added = randomRows(IntStream.range(nextId, nextId + 5));
    String source = "s" + history.size();
    run(
        "CREATE TABLE %s AS SELECT * FROM %s AS v(id, %s)",
        source, values(added).replace("null", "int(NULL)"), String.join(", ", columns));
    assertThatCode(
            () ->
                spark
                    .readStream()
                    .table(source)
                    .writeStream()
                    .trigger(Trigger.AvailableNow())
                    .option("checkpointLocation", folder.resolve(source).toString())
                    .toTable("t")
                    .awaitTermination())
        .as("%s", history)
        .doesNotThrowAnyException();
    model.putAll(added);
  }

  private void insert() {
    Map<Integer, List<Integer>> added =
        randomRows(IntStream.range(nextId, nextId + 5 + random.nextInt(15)));
    run("INSERT INTO t " + values(added));
    model.putAll(added);
  }

  private void delete() {
    int from = random.nextInt(nextId);
    int to = from + random.nextInt(12);
    run("DELETE FROM t WHERE id BETWEEN %d AND %d", from, to);
    model.keySet().removeIf(id -> id >= from && id <= to);
  }

  private void update() {
    int changed = random.nextInt(columns.size());
    int tested = random.nextInt(columns.size());
    Integer wanted = value();
    Integer next = value();
    run("SET spark.lance.update.mode = " + (random.nextBoolean() ? "rows" : "columns"));
    run(
        "UPDATE t SET %s = %s WHERE %s <=> %s",
        columns.get(changed), next, columns.get(tested), wanted);
    model.values().stream()
        .filter(row -> Objects.equals(row.get(tested), wanted))
        .forEach(row -> row.set(changed, next));
  }

  private void merge() {
    Map<Integer, List<Integer>> source = randomRows(random.ints(8, 0, nextId + 4).distinct());
    run(
        "MERGE INTO t USING (SELECT * FROM %s AS v(id, %s)) n ON t.id = n.id WHEN MATCHED AND n.id"
            + " %% 3 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
        values(source), String.join(", ", columns));
    source.forEach((id, row) -> model.merge(id, row, (old, same) -> id % 3 == 0 ? null : row));
  }

  private void alter() {
    String name = "c" + history.size();
    int kind = columns.size() == 1 ? 0 : random.nextInt(3);
    if (kind == 0) {
      run("ALTER TABLE t ADD COLUMN %s INT", name);
      columns.add(name);
      model.values().forEach(row -> row.add(null));
    } else if (kind == 1) {
      run("ALTER TABLE t RENAME COLUMN %s TO %s", columns.set(1, name), name);
    } else {
      run("ALTER TABLE t DROP COLUMN " + columns.remove(1));
      model.values().forEach(row -> row.remove(1));
    }
  }

  private void index() {
    String column = random.nextBoolean() ? "id" : columns.get(random.nextInt(columns.size()));
    String method = List.of("zonemap", "btree", "bitmap").get(random.nextInt(3));
    run(
        "ALTER TABLE t CREATE INDEX %s_%s USING %2$s (%1$s)%s",
        column, method, method.equals("zonemap") ? " WITH (rows_per_zone = 3)" : "");
  }

  private Map<Integer, List<Integer>> randomRows(IntStream ids) {
    Map<Integer, List<Integer>> rows = new TreeMap<>();
    ids.boxed()
        .toList()
        .forEach(
            id -> {
              rows.put(
                  id,
                  columns.stream()
                      .map(column -> value())
                      .collect(Collectors.toCollection(ArrayList::new)));
              nextId = Math.max(nextId, id + 1);
            });
    return rows;
  }

  private Integer value() {
    return random.nextInt(5) == 0 ? null : random.nextInt(3);
  }

  private static String values(Map<Integer, List<Integer>> rows) {
    return rows.entrySet().stream()
        .map(row -> "(" + text(row) + ")")
        .collect(joining(", ", "VALUES ", ""));
  }

  private static String text(Map.Entry<Integer, List<Integer>> row) {
    return row.getValue().stream()
        .map(String::valueOf)
        .collect(joining(",", row.getKey() + ",", ""));
  }

  private List<String> expected(IntPredicate wanted) {
    return model.entrySet().stream()
        .filter(row -> wanted.test(row.getKey()))
        .map(row -> "[" + text(row) + "]")
        .sorted()
        .toList();
  }

  private void run(String template, Object... arguments) {
    history.add(template.formatted(arguments));
    assertThatCode(() -> sql(template, arguments)).as("%s", history).doesNotThrowAnyException();
  }
}
