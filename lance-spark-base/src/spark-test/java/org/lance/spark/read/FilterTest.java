package org.lance.spark.read;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.TimeZone;
import java.util.concurrent.FutureTask;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

class FilterTest extends SparkSuite {
  private void assertPushed(String... filters) {
    for (String filter : filters) {
      assertThat(Results.operators(assertAsSpark("t", "SELECT * FROM $t WHERE " + filter)))
          .as("Spark's part of %.200s", filter)
          .noneMatch(FilterExec.class::isInstance);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"FLOAT", "DOUBLE"})
  void zerosAndNaNsCompareAsInSpark(String type) {
    spark
        .createDataFrame(
            Stream.of(
                    -0.0,
                    0.0,
                    0.5,
                    -1.0,
                    Double.NaN,
                    Double.longBitsToDouble(0xfff8000000000000L),
                    Double.POSITIVE_INFINITY,
                    Double.NEGATIVE_INFINITY,
                    null)
                .map(value -> RowFactory.create(value))
                .toList(),
            StructType.fromDDL("d DOUBLE"))
        .createOrReplaceTempView("values");
    // Dividing infinity by itself gives a NaN with its sign set.
    tableAndView(
        "t",
        "",
        "SELECT CAST(d AS %1$s) AS d FROM values UNION ALL SELECT CAST(d / d AS %1$s) FROM values WHERE abs(d) > 9"
            .formatted(type));
    for (String literal : List.of("0", "-0.0", "0.5", "NaN", "Infinity", "-Infinity")) {
      for (String operator : List.of("=", "<>", "<", "<=", ">", ">=", "<=>")) {
        assertPushed("d " + operator + " CAST('" + literal + "' AS " + type + ")");
      }
    }
  }

  @EverySpark
  @Test
  void literalsOfEveryTypeArePushedDown() {
    tableAndView(
        "t",
        "",
        """
        SELECT * FROM VALUES
          (-9223372036854775808L, 1.25, 12345678901234567890.123456789, X'00ff', TIMESTAMP_NTZ '2020-01-01 10:00:00', DATE '1500-02-28', true, INTERVAL '1' DAY),
          (9223372036854775807L, -1.25, 12345678901234567890.123456788, X'80', TIMESTAMP_NTZ '1960-01-01 00:00:00.000001', DATE '2020-01-01', false, INTERVAL '1 00:00:01' DAY TO SECOND),
          (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL) AS v(l, small, large, b, ntz, day, flag, span)\
        """);
    assertPushed(
        "l = -9223372036854775808L",
        "l > -9223372036854775808L",
        "l >= 9223372036854775807L",
        "small = 1.25",
        "small < 0",
        "large = 12345678901234567890.123456789",
        "b = X'00ff'",
        "b > X'7f'",
        "ntz < TIMESTAMP_NTZ '2020-01-01 10:00:00'",
        "day <= DATE '1500-02-28'",
        "day < date_from_unix_date(2147483646)",
        "flag",
        "NOT flag",
        "flag <=> NULL",
        "flag < true",
        "ntz > CAST(timestamp_micros(-9000000000000000000) AS TIMESTAMP_NTZ)",
        "span > INTERVAL '1 00:00:00' DAY TO SECOND");
  }

  @Test
  void quotesAndWildcardsInStringsAreEscaped() {
    tableAndView(
        "t",
        "",
        "SELECT * FROM VALUES ('O\\'Brien'), ('a\\\\b'), ('50%'), ('a_b'), ('axb'), ('😀'), ('～'),"
            + " ('a\\u0000b'), ('two\\n"
            + "lines'), (''), (NULL) AS v(s)");
    assertPushed(
        "s = 'O\\'Brien'",
        "s = '\\' OR \\'a\\'=\\'a'",
        "s = 'a\\\\b'",
        "s = '😀'",
        "s > '～'",
        "s = 'a\\u0000b'",
        "s = 'two\\nlines'",
        "startswith(s, 'a_')",
        "startswith(s, '😀')",
        "NOT startswith(s, 'a')",
        "endswith(s, '%')",
        "contains(s, '\\\\')",
        "contains(s, '_')",
        "NOT contains(s, '\\'')",
        "s IN ('', '😀', 'O\\'Brien', 'x')");
    assertAsSpark("t", "SELECT * FROM $t WHERE s < CAST(X'ff' AS STRING)");
  }

  @EverySpark
  @Test
  void nullsInAnInListFollowThreeValuedLogic() {
    tableAndView("t", "", "SELECT * FROM VALUES (1), (2), (5), (9), (NULL) AS t(v)");
    assertPushed(
        "v IN (1, NULL)",
        "v NOT IN (1, NULL)",
        "NOT (v IN (1,2) AND v IN (5,6))",
        "v IN (1,2,3,NULL) AND v NOT IN (1,7,8,NULL)",
        "NOT (v <=> 1)",
        "v NOT IN (1,2) OR v NOT IN (5,6)",
        "v IS NULL OR v > 4");
  }

  @EverySpark
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void timestampsIgnoreTheJvmsZone(boolean java8Api) {
    TimeZone original = TimeZone.getDefault();
    TimeZone.setDefault(TimeZone.getTimeZone("America/Los_Angeles"));
    try {
      set("spark.sql.session.timeZone", "America/Los_Angeles");
      set("spark.sql.datetime.java8API.enabled", java8Api);
      tableAndView(
          "t",
          "",
          "SELECT * FROM VALUES (TIMESTAMP '2024-01-01 10:00:00'), (TIMESTAMP '2024-01-01"
              + " 12:00:00') AS t(ts)");
      assertPushed("ts > TIMESTAMP '2024-01-01 11:00:00'");
      assertThat(rows("SELECT hour(ts) FROM t WHERE ts > '2024-01-01 11:00:00'"))
          .containsExactly("[12]");
    } finally {
      TimeZone.setDefault(original);
    }
  }

  @EverySpark
  @Test
  void filtersOnQuotedNamesAndNestedFieldsArePushedDown() {
    tableAndView(
        "t",
        "",
        "SELECT id AS `select`, id AS `current_date`, id AS `a b`, id AS MiXed, id AS `é\"x`, IF(id"
            + " = 2, NULL, named_struct('a', id, 'b', id * 100, 'c.d', id)) AS s FROM range(4)");
    assertPushed(
        "`select` = 1",
        "`current_date` = 1",
        "`a b` = 1",
        "mixed = 1",
        "`é\"x` = 1",
        "s.a > 0",
        "s.a IS NULL",
        "s IS NULL",
        "NOT (s.b <=> 100)",
        "s.`c.d` = 1");
    assertThat(rows("SELECT s.b FROM t WHERE s.a = 1")).containsExactly("[100]");
  }

  @Test
  void hugePredicatesDoNotAbortTheJvm() throws Exception {
    tableAndView("t", "", "SELECT id AS a, id % 7 AS b FROM range(3000)");
    // Spark recurses over a chain of ORs, so the queries need a thread with a large stack.
    FutureTask<Void> run =
        new FutureTask<>(
            () -> {
              SparkSession.setActiveSession(spark);
              assertPushedAndSelects(
                  IntStream.range(0, 2000).mapToObj(i -> "a = " + 3 * i).collect(joining(" OR ")),
                  a -> a % 3 == 0);
              assertPushedAndSelects(
                  IntStream.range(0, 500)
                      .mapToObj(i -> "(a = " + i + " AND b = " + i % 5 + ")")
                      .collect(joining(" OR ")),
                  a -> a < 500 && a % 7 == a % 5);
              assertPushedAndSelects(
                  "a IN ("
                      + IntStream.range(0, 100_000).mapToObj(i -> 2 * i + "L").collect(joining(","))
                      + ")",
                  a -> a % 2 == 0);
              String deep = "a = 0";
              for (int i = 1; i < 30; i++) {
                deep = "(a = " + i + " OR (b <> " + i % 7 + " AND " + deep + "))";
              }
              assertAsSpark("t", "SELECT * FROM $t WHERE " + deep);
            },
            null);
    new Thread(null, run, "deep", 256L << 20).start();
    run.get();
  }

  /** Takes the expected values of {@code a} from Java, as Spark is slow to run a huge filter. */
  private void assertPushedAndSelects(String filter, IntPredicate selected) {
    Dataset<Row> query = sql("SELECT a FROM t WHERE " + filter);
    assertThat(query.collectAsList().stream().map(row -> (int) row.getLong(0)).sorted().toList())
        .isEqualTo(IntStream.range(0, 3000).filter(selected).boxed().toList());
    assertThat(Results.operators(query)).noneMatch(FilterExec.class::isInstance);
  }

  @EverySpark
  @Test
  void aPartlySupportedFilterStaysInSparkAndStillNarrowsTheScan() {
    tableAndView("t", "", "SELECT id, CAST(id AS STRING) AS s FROM range(100)");
    Dataset<Row> query =
        assertAsSpark("t", "SELECT * FROM $t WHERE (id < 10 AND upper(s) = '3') OR id = 50");
    assertThat(Results.operators(query)).anyMatch(FilterExec.class::isInstance);
    assertThat(Results.plan(query)).contains("filter: (`id` < 10 OR `id` = 50)");
    assertThat(
            Results.plan(spark.read().option("pushDownFilters", false).table("t").where("id = 1")))
        .contains("filter: none");
  }

  @Test
  void onlyTheSelectedColumnsAreRead() {
    tableAndView("t", "", "SELECT id, sha2(CAST(id AS STRING), 512) AS wide FROM range(20000)");
    assertThat(Results.bytesRead(assertAsSpark("t", "SELECT max(id) FROM $t")))
        .isPositive()
        .isLessThan(Results.bytesRead(assertAsSpark("t", "SELECT max(wide) FROM $t")) / 10);
  }

  @Test
  void aLimitAfterAnIndexedFilterLosesNoRows() {
    tableAndView("t", "", "SELECT id AS v, id % 10 AS w FROM range(1000)");
    sql("ALTER TABLE t CREATE INDEX i USING btree (v)");
    assertThat(rows("SELECT * FROM t WHERE v >= 112 AND w = 9 LIMIT 5"))
        .hasSize(5)
        .doesNotHaveDuplicates()
        .isSubsetOf(rows("SELECT * FROM plain_t WHERE v >= 112 AND w = 9"));
    assertThat(rows("SELECT * FROM t WHERE v >= 112 AND w = 9 LIMIT 0")).isEmpty();
  }

  @EverySpark
  @Test
  void anInListOfBinariesMayContainNull() {
    tableAndView("bytes", "", "VALUES (X'01'), (X'03'), (NULL) v(b)");
    assertAsSpark("bytes", "SELECT * FROM $t WHERE b IN (X'01', NULL, X'02')");
    assertAsSpark("bytes", "SELECT * FROM $t WHERE b NOT IN (X'01', NULL)");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aStructThatIsNullInAWholeBatchStaysNull(boolean stable) {
    String inner =
        "CASE WHEN id % 3 = 1 THEN named_struct('a', id, 'b', 'x') WHEN id % 3 = 2 THEN"
            + " named_struct('a', bigint(NULL), 'b', string(NULL)) END";
    tableAndView(
        "structs",
        "enable_stable_row_ids = " + stable,
        "SELECT id, id % 3 AS k, "
            + inner
            + " AS s, named_struct('n', id, 's', "
            + inner
            + ") AS o, array(named_struct('s', "
            + inner
            + ")) AS l FROM range(30000)");

    for (String filter : List.of("k = 0", "k <> 1", "id = 3", "s.a IS NULL AND k = 0")) {
      assertAsSpark("structs", "SELECT * FROM $t WHERE " + filter);
    }
    assertAsSpark("structs", "SELECT o.s FROM $t WHERE k = 0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"btree", "bloomfilter"})
  void anIndexThatIsExtendedAfterADeferredRemapLosesNoRows(String method) {
    for (String table : List.of("ours", "theirs")) {
      sql("CREATE TABLE %s AS SELECT id FROM range(0, 10, 1, 2)", table);
      sql("ALTER TABLE %s CREATE INDEX by_id USING %s (id)", table, method);
      sql("INSERT INTO %s SELECT id FROM range(10, 20, 1, 2)", table);
      otherWriter(table).compact(true);
    }
    sql("ALTER TABLE ours OPTIMIZE INDEX by_id");
    otherWriter("theirs").addIndexSegment();

    assertThat(otherWriter("ours").<Long>call(table -> table.countRows("id IN (3, 13)")))
        .isEqualTo(2);
    assertThat(rows("SELECT id FROM theirs WHERE id IN (3, 13)")).containsExactly("[13]", "[3]");
  }
}
