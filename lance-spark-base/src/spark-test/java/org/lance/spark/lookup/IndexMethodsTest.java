package org.lance.spark.lookup;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Jobs;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/**
 * Label lists, ngram indexes and Bloom filters give Spark's rows; text indexes are built by tasks.
 */
class IndexMethodsTest extends SparkSuite {
  private static final int ROWS = 40_000;
  private static final List<String> USING_AN_INDEX =
      List.of(
          "array_contains(tags, 't77')",
          "array_contains(codes, 77) OR arrays_overlap(tags, array('t78', NULL, 'it\\'s 😀'))",
          "contains(name, 'c4ca42')");
  private static final List<String> OTHERS =
      List.of(
          "NOT array_contains(tags, 't77')",
          "array_contains(tags, 't77') OR id = 5",
          "array_contains(tags, 'all') AND tags IS NOT NULL AND key > 'f'",
          "tags IS NULL",
          "contains(name, 'c4')",
          "contains(name, '')",
          "contains(name, '0-É')",
          "contains(name, 'C4CA42')",
          "NOT contains(name, 'c4ca42')",
          "name LIKE 'c4%' OR name LIKE '%49b-Écu'",
          "key IS NULL",
          "key <> md5('77')",
          "key NOT IN (md5('77'), md5('78')) OR key IS NULL",
          "key IN (md5('77'), md5('30077'), md5('40077'))");

  private static String range(int from, int to) {
    return """
    SELECT id, IF(id %% 11 = 0, NULL, array(concat('t', id DIV 20), IF(id %% 7 = 0, NULL, 'all'), md5(string(id %% 300)), IF(id = 3, 'it\\'s 😀', ''))) AS tags,
      slice(array(int(id DIV 20), -1), 1, int(id %% 3)) AS codes, IF(id %% 13 = 0, NULL, concat(md5(string(id)), '-Écu')) AS name,
      IF(id %% 17 = 0, NULL, md5(string(id))) AS key
    FROM range(%d, %d)\
    """
        .formatted(from, to);
  }

  private long bytesRead(String predicate) {
    return Results.bytesRead(assertAsSpark("t", "SELECT id FROM $t WHERE " + predicate));
  }

  private void assertAllAsSpark() {
    for (String predicate : Stream.concat(USING_AN_INDEX.stream(), OTHERS.stream()).toList()) {
      assertAsSpark("t", "SELECT count(id), sum(id) FROM $t WHERE " + predicate);
    }
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void indexesSaveWorkAndGiveSparksRows(boolean stableIds) {
    set("spark.sql.adaptive.enabled", false);
    tableAndView("t", "'enable_stable_row_ids' = " + stableIds, range(0, ROWS / 2));
    insert("t", range(ROWS / 2, ROWS));
    List<String> helped = new ArrayList<>(USING_AN_INDEX);
    if (!stableIds) {
      helped.add("key = md5('77')");
    }
    List<Long> before = helped.stream().map(this::bytesRead).toList();
    sql("ALTER TABLE t CREATE INDEX by_tags USING label_list (tags)");
    sql("ALTER TABLE t CREATE INDEX by_codes USING label_list (codes) WITH (num_segments = 4)");
    sql("ALTER TABLE t CREATE INDEX by_name USING ngram (name)");
    sql(
        "ALTER TABLE t CREATE INDEX by_key USING bloomfilter (key) WITH (number_of_items = 500,"
            + " probability = 0.01f)");
    for (int i = 0; i < helped.size(); i++) {
      assertThat(bytesRead(helped.get(i))).as(helped.get(i)).isLessThan(before.get(i) / 2);
    }
    assertThat(Results.plan(sql("SELECT id FROM t WHERE " + USING_AN_INDEX.get(0))))
        .contains("array_has(`tags`, 't77')");

    insert("t", range(ROWS, ROWS + 1000));
    delete("t", "id % 5 = 1");
    assertAllAsSpark();
    if (stableIds) {
      sql("ALTER TABLE t DROP INDEX by_key");
    }
    for (Row index : sql("SHOW INDEXES FROM t").collectAsList()) {
      sql("ALTER TABLE t OPTIMIZE INDEX " + index.getString(0));
    }
    sql("OPTIMIZE t");
    assertThat(otherWriter("t").fragmentCount()).isOne();
    assertThat(Results.rows(sql("SHOW INDEXES FROM t").select("num_unindexed_rows")))
        .containsOnly("[0]");
    assertAllAsSpark();
  }

  @Test
  void tasksBuildATextIndexOfOneSegment() throws TimeoutException {
    set("spark.lance.index.minRowsPerTask", 1000);
    sql(
        "CREATE TABLE t AS SELECT id, IF(id < 20000, NULL, concat('word ', md5(string(id)))) AS"
            + " body FROM range(0, 40000, 1, 4)");
    assertThat(
            Jobs.of(
                spark,
                "ALTER TABLE t CREATE INDEX i USING fts (body) WITH (with_position = true,"
                    + " num_segments = 8)"))
        .containsExactly("Building the index i on " + pathOf("t") + " in 2 tasks");
    // The other index would be that of a build on the driver.
    assertThat(new File(pathOf("t"), "_indices").list()).hasSize(1);

    Dataset<Row> rare = sql("SELECT id, body FROM t WHERE lance_match(body, md5('25000'))");
    assertThat(Results.rows(rare.select("id"))).containsExactly("[25000]");
    Dataset<Row> common = sql("SELECT id, body FROM t WHERE lance_match(body, 'word')");
    assertThat(common.collectAsList()).hasSize(20_000);
    rare.collectAsList();
    assertThat(Results.bytesRead(rare)).isLessThan(Results.bytesRead(common) / 4);

    sql("CREATE TABLE wordless AS SELECT string(NULL) AS body FROM range(0, 4000, 1, 2)");
    sql("ALTER TABLE wordless CREATE INDEX i USING fts (body)");
    assertThat(rows("SELECT * FROM SEARCH('wordless', 'word')")).isEmpty();
  }

  @Test
  void anIndexCanStartEmpty() {
    sql("CREATE TABLE t AS " + range(0, 100));
    for (String index :
        List.of(
            "fts (name)", "label_list (tags)", "ngram (name)", "bloomfilter (key)", "btree (id)")) {
      assertThat(rows("ALTER TABLE t CREATE INDEX i USING %s WITH (train = false)", index))
          .containsExactly("[0,i]");
      assertThat(Results.rows(sql("SHOW INDEXES FROM t").select("num_unindexed_rows")))
          .containsExactly("[100]");
      assertThat(
              rows(
                  "SELECT id FROM t WHERE id < 9 AND array_contains(tags, 't0') AND contains(name,"
                      + " 'c4ca') AND key = md5('1')"))
          .containsExactly("[1]");
      sql("ALTER TABLE t OPTIMIZE INDEX i");
      assertThat(Results.rows(sql("SHOW INDEXES FROM t").select("num_unindexed_rows")))
          .containsExactly("[0]");
      sql("ALTER TABLE t DROP INDEX i");
    }
  }

  @Test
  void aColumnIsIndexedOrRefused() {

    List<String> values =
        List.of(
            "tinyint(id % 9)",
            "float(id)",
            "decimal(id)",
            "id > 5",
            "string(id)",
            "binary(string(id))",
            "date_from_unix_date(int(id))",
            "timestamp_micros(id)",
            "make_dt_interval(int(id))",
            "named_struct('a', id)");
    List<String> columns =
        values.stream().flatMap(value -> Stream.of(value, "array(" + value + ")")).toList();
    sql(
        "CREATE TABLE t AS SELECT "
            + IntStream.range(0, columns.size())
                .mapToObj(i -> columns.get(i) + " AS c" + i)
                .collect(joining(", "))
            + " FROM range(0, 20, 1, 1)");
    Map<String, Integer> built = new TreeMap<>();
    for (String method : List.of("fts", "ngram", "label_list", "bloomfilter")) {
      for (int i = 0; i < columns.size(); i++) {
        try {
          sql("ALTER TABLE t CREATE INDEX %s%d USING %1$s (c%2$d)", method, i);
          built.merge(method, 1, Integer::sum);
        } catch (IllegalArgumentException refused) {
          assertThat(refused).hasMessageContaining("index needs a column of");
        }
      }
    }
    assertThat(built).isEqualTo(Map.of("fts", 2, "ngram", 1, "label_list", 9, "bloomfilter", 6));
  }

  @Test
  void aWrongOptionIsNamed() {
    sql(
        "CREATE TABLE t (s STRING, v ARRAY<FLOAT>) TBLPROPERTIES ('v.arrow.fixed-size-list.size' ="
            + " 2)");
    String create = "ALTER TABLE t CREATE INDEX i USING ";
    assertRefused(create + "fts (s) WITH (with_positions = true)", "no option 'with_positions'");
    assertRefused(
        create + "fts (s) WITH (base_tokenizer = 'jieba')", "simple, whitespace, raw, ngram");
    assertRefused(
        create + "fts (s) WITH (language = 'Turkish', remove_stop_words = true)",
        "no stop words for Turkish");
    assertRefused(create + "bloomfilter (s) WITH (probability = 0)", "probability must be");
    assertRefused(create + "ivf_flat (v) WITH (train = false)", "needs rows");
    sql(create + "fts (s) WITH (language = 'turkish', max_token_length = 40)");
    assertThat(rows("SELECT * FROM SEARCH('t', 'kitap')")).isEmpty();
  }
}
