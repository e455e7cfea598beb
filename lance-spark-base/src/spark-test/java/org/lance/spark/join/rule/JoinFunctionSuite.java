package org.lance.spark.join.rule;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/**
 * Gives each test a table {@code docs} and a view {@code queries}, and plain Spark's answer to a
 * join of them. The vectors hold small integers, so distances are exact, and ties go to the lower
 * id.
 */
abstract class JoinFunctionSuite extends SparkSuite {
  static final int DOCS = 12_000;
  static final int QUERIES = 40;

  private static final String ROWS =
      """
      SELECT id, IF(id %% 53 = 7, NULL, int(id %% 40)) AS tenant, IF(id %% 17 = 3, NULL, concat('l', id %% 2)) AS lang,
        array(concat('t', id %% 3), concat('u', id %% 50)) AS tags, concat('title ', id) AS title,
        IF(id %% 31 = 5, NULL, transform(sequence(1, 4), d -> float(pmod(hash(id, d, %d), 21)))) AS v
      FROM range(0, %d, 1, 1)\
      """;

  final void createTables(String properties) {
    tableAndView(
        "docs", "'v.arrow.fixed-size-list.size' = 4" + properties, ROWS.formatted(1, DOCS));
    sql(ROWS.formatted(2, QUERIES)).localCheckpoint().createOrReplaceTempView("queries");
  }

  /** With every list probed, the index gives the exact answer. */
  final void createIndex(String method) {
    sql("ALTER TABLE docs CREATE INDEX i USING %s (v) WITH (num_partitions = 8)", method);
    set("spark.lance.knn.nprobes", 8);
  }

  /**
   * Returns the join's pairs, after checking that they are the k nearest of those for which a
   * condition on q, d and distance holds.
   */
  final Dataset<Row> assertPairs(String right, String arguments, String condition, int k) {
    Dataset<Row> joined =
        sql(
            "SELECT query.id AS q, match.id AS d, score FROM nearest_join(TABLE(queries), TABLE("
                + right
                + "), "
                + arguments
                + ")");
    assertThat(Results.rows(joined)).as(arguments).isNotEmpty().isEqualTo(expected(condition, k));
    return joined;
  }

  final List<String> expected(String condition, int k) {
    String distance =
        IntStream.range(0, 4)
            .mapToObj(d -> "pow(q.v[%1$d] - d.v[%1$d], 2)".formatted(d))
            .collect(joining(" + ", "float(sqrt(", "))"));
    return withoutAdaptiveExecution(
        () ->
            rows(
                """
                SELECT q, d, score FROM (
                  SELECT *, row_number() OVER (PARTITION BY q ORDER BY score, d) AS rank FROM (
                    SELECT q.id AS q, d.id AS d, %s AS score FROM queries q, plain_docs d
                    WHERE q.v IS NOT NULL AND d.v IS NOT NULL AND (%s)))
                WHERE rank <= %d\
                """,
                distance, condition.replace("distance", distance), k));
  }
}
