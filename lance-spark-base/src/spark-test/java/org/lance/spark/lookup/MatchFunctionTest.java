package org.lance.spark.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** The match functions, on a table that has each of its rows once indexed and once not. */
class MatchFunctionTest extends SparkSuite {
  private static final String ROWS =
      """
      SELECT id + %d AS id, title, body FROM VALUES
        (0, 'Foxes', 'The quick brown fox'), (1, 'Dogs', 'quick fox'),
        (2, 'War', 'Running dogs of the war'), (3, NULL, 'café Привет 😀 東京'), (4, 'Quick', NULL),
        (5, '', ''), (6, 'fox', 'fox quick quick'), (7, 'Ducks', 'quack box'),
        (8, 'Art', 'state of the art'), (9, 'Art', 'state art') AS (id, title, body)\
      """;
  private static final int LATER = 100;

  @BeforeEach
  void createTable() {
    sql("CREATE TABLE t AS " + ROWS, 0);
    sql("ALTER TABLE t CREATE INDEX by_body USING fts (body) WITH (with_position = true)");
    sql("ALTER TABLE t CREATE INDEX by_title USING inverted (title) WITH ()");
    sql("INSERT INTO t " + ROWS, LATER);
  }

  private List<Integer> ids(String query) {
    return sql(query).collectAsList().stream().map(row -> row.getInt(0)).sorted().toList();
  }

  private void assertMatches(String predicate, int... ids) {
    assertThat(ids("SELECT id FROM t WHERE " + predicate))
        .as(predicate)
        .isEqualTo(
            Arrays.stream(ids)
                .flatMap(id -> IntStream.of(id, id + LATER))
                .sorted()
                .boxed()
                .toList());
  }

  @Test
  @EverySpark
  void wordsMeanTheSameOnRowsWrittenAfterTheIndex() {
    assertMatches("lance_match(body, 'FOXES zebra')", 0, 1, 6);
    assertMatches("lance_match(BODY, 'runs')", 2);
    assertMatches("lance_match(body, 'cafe')", 3);
    assertMatches("lance_match(body, 'привет 😀')", 3);
    assertMatches("lance_match(body, 'the brown, quick', 'operator=AND')", 0);
    assertMatches("lance_match(body, 'quick zebra', ' OPERATOR = and, boost=2.5')");
    assertMatches("lance_match_phrase(body, 'quick fox')", 1);
    assertMatches("lance_match_phrase(body, 'quick fox', 1)", 0, 1);
    assertMatches("lance_match_phrase(body, 'state of the art')", 8);
    assertMatches("lance_match_phrase(body, 'quick zebra')");
  }

  @Test
  @EverySpark
  void theResultOfAMatchCanBeCached() {
    String dogs = "SELECT id FROM t WHERE lance_match(body, 'dog')";
    sql("CACHE TABLE brown AS SELECT id FROM t WHERE lance_match(body, 'brown')");
    sql(dogs).cache().count();
    sql("INSERT INTO t VALUES (50, '', 'a brown dog')");

    assertThat(Results.plan(spark.table("brown"))).contains("InMemory");
    assertThat(Results.plan(sql(dogs))).contains("InMemory");
    assertThat(ids("SELECT * FROM brown")).containsExactly(0, 50, LATER);
    assertThat(ids(dogs + " AND id IN (SELECT id FROM brown)")).containsExactly(50);
  }

  @Test
  @EverySpark
  void aMatchKeepsItsColumnWhateverSparkInfersOfIt() {
    assertMatches("body = 'quick fox' AND if(lance_match(body, 'fox'), 1, 0) = 1", 1);
    assertThat(
            ids(
                "SELECT id FROM t a WHERE lance_match(body, 'brown') AND id = (SELECT max(id) FROM"
                    + " t b WHERE b.body = a.body)"))
        .containsExactly(LATER);
  }

  @Test
  void aMatchPassesPaddingAndTheLeftSideOfANearestJoin() {
    sql("CREATE TABLE c (id INT, body CHAR(10), v ARRAY<FLOAT>, _score FLOAT)");
    sql("INSERT INTO c VALUES (1, 'fox', array(0), 7), (2, 'dog', array(1), 7)");
    sql("ALTER TABLE c CREATE INDEX i USING fts (body)");

    assertThat(ids("SELECT id FROM c WHERE lance_match(body, 'fox')")).containsExactly(1);
    assertThat(
            ids(
                "SELECT match.id FROM nearest_join(TABLE(c), TABLE(c), k => 1) WHERE"
                    + " lance_match(query.body, 'dog')"))
        .containsExactly(2);
    assertThat(ids("SELECT id FROM SEARCH('c', 'fox', 9) WHERE _score < 7")).containsExactly(1);
  }

  @Test
  void fuzzinessOnlyAddsRows() {
    assertMatches("lance_match(body, 'QUICK', 'fuzziness=1')", 0, 1, 6, 7);
    assertMatches("lance_match(body, 'running', 'fuzziness=1')", 2);
    assertMatches("lance_match(body, 'the quuck brawn', 'fuzziness=1,operator=AND')", 0);
    assertMatches("lance_match(body, 'box', 'fuzziness=1')", 0, 1, 6, 7);
    assertMatches("lance_match(body, 'box', 'fuzziness=1,prefix_length=1')", 7);
    assertMatches("lance_match(body, 'çafa', 'fuzziness=1,prefix_length=1')", 3);
    assertMatches("lance_match(body, 'quuck', 'fuzziness=1,max_expansions=1')", 7);
    assertRefused(
        "SELECT id FROM t WHERE lance_match(body, 'превет', 'fuzziness=1,prefix_length=1')",
        "ASCII");
  }

  @Test
  @EverySpark
  void aQueryWithNoWordsMatchesNothing() {
    for (String query : List.of("''", "' '", "'the of'", "'?!'", "NULL")) {
      assertMatches("lance_match(body, " + query + ")");
      assertMatches("lance_match(body, " + query + ", 'operator=AND,fuzziness=1')");
      assertMatches("lance_match_phrase(body, " + query + ")");
    }
    assertMatches("NOT lance_match(body, NULL) OR id % 100 = 1", 1);
  }

  @Test
  @EverySpark
  void aMatchStandsBesideAnyPredicate() {
    spark.udf().register("is_odd", (Integer id) -> id % 2 == 1, DataTypes.BooleanType);
    assertMatches("lance_match(body, 'fox') AND id % 100 > 0 AND title <> 'fox'", 1);
    assertMatches("lance_match(body, 'art') OR is_odd(id) AND id % 100 < 4", 1, 3, 8, 9);
    assertMatches("NOT lance_match(body, 'fox art')", 2, 3, 5, 7);
    assertMatches("lance_match(body, 'fox') IS NULL", 4);
    assertMatches("lance_match(body, 'fox') AND NOT lance_match(title, 'fox')", 1);
    assertMatches("lance_multi_match('quick', title, body)", 0, 1, 4, 6);
    assertMatches("lance_multi_match('fox', 'operator=AND', title, body)", 0, 6);
  }

  @Test
  @EverySpark
  void aMatchFindsItsTableInAnyQuery() {
    sql("CREATE TEMPORARY VIEW renamed AS SELECT id, body AS words FROM t WHERE id < 100");
    sql(
        "CREATE TEMPORARY VIEW plain AS SELECT * FROM VALUES (1, 'quick fox'), (8, 'x') AS (n,"
            + " words)");
    assertThat(ids("SELECT id FROM renamed WHERE lance_match(words, 'art')")).containsExactly(8, 9);
    assertThat(ids("SELECT int(count_if(lance_match(body, 'fox'))) FROM t")).containsExactly(6);
    assertThat(ids("SELECT id FROM t ORDER BY lance_match(body, 'war') DESC, id LIMIT 2"))
        .containsExactly(2, 102);
    assertThat(
            ids(
                "SELECT id FROM (SELECT * FROM t ORDER BY id LIMIT 2) WHERE lance_match(body,"
                    + " 'brown art')"))
        .containsExactly(0);
    assertThat(
            ids("SELECT n FROM plain WHERE n IN (SELECT id FROM t WHERE lance_match(body, 'art'))"))
        .containsExactly(8);
    assertThat(
            ids(
                "SELECT n FROM plain LEFT JOIN t ON n = id WHERE lance_match(body, 'art') OR n ="
                    + " 1"))
        .containsExactly(1, 8);
    assertThat(ids("SELECT id FROM t JOIN plain ON body = words WHERE lance_match(body, 'fox')"))
        .containsExactly(1, 101);
    assertThat(
            ids(
                "WITH both AS (SELECT id, body FROM t UNION ALL SELECT id + 1000, title FROM t)"
                    + " SELECT id FROM both WHERE lance_match(body, 'dog')"))
        .containsExactly(2, 102, 1001, 1101);

    sql("CACHE TABLE t");
    assertThat(ids("SELECT id FROM renamed WHERE lance_match(words, 'art')")).containsExactly(8, 9);
    sql("USE spark_catalog");
    assertThat(ids("SELECT id FROM lance.t WHERE lance_match(body, 'war')"))
        .containsExactly(2, 102);
    assertThat(ids("SELECT id FROM lance.t WHERE lance.lance_match(body, 'war')"))
        .containsExactly(2, 102);
  }

  @Test
  @EverySpark
  void rowsCanBeChangedByAMatch() {
    sql("DELETE FROM t WHERE lance_match(body, 'brown')");
    sql("UPDATE t SET body = 'sly fox' WHERE lance_match_phrase(body, 'state art')");
    sql(
        "MERGE INTO t USING (SELECT * FROM VALUES (1), (2), (101), (102) AS (n)) ON id = n"
            + " WHEN MATCHED AND lance_match(body, 'fox') THEN DELETE");
    assertMatches("lance_match(body, 'fox')", 6, 9);
    assertMatches("lance_match(body, 'art war')", 2, 8);
  }

  @Test
  void arraysAndFieldsOfStructsAreText() {
    String rows =
        "SELECT id, array(title, body) AS parts, IF(id % 100 = 0, NULL, named_struct('n', id, 'a"
            + " b', body)) AS s FROM t";
    sql("CREATE TABLE nested AS " + rows + " WHERE id < 100");
    sql("ALTER TABLE nested CREATE INDEX by_parts USING fts (parts)");
    sql("ALTER TABLE nested CREATE INDEX by_field USING fts (s.`a b`)");
    sql("INSERT INTO nested " + rows + " WHERE id >= 100");
    assertThat(ids("SELECT id FROM nested WHERE lance_match(parts, 'dogs fox', 'operator=AND')"))
        .containsExactly(1, 101);
    assertThat(ids("SELECT id FROM nested WHERE lance_match(s.`a b`, 'fox')"))
        .containsExactly(1, 6, 101, 106);
    assertThat(ids("SELECT id FROM SEARCH('nested', 'fox', 6, search_columns => array('parts'))"))
        .containsExactly(0, 1, 6, 100, 101, 106);
    assertThat(ids("SELECT id FROM SEARCH('nested', 'fox', 6, search_columns => array('s.a b'))"))
        .containsExactly(1, 6, 101, 106);
  }

  @Test
  void theNewestIndexOfAColumnDecides() {
    sql(
        "ALTER TABLE t CREATE INDEX exact USING fts (body) WITH (stem = false, lower_case = false,"
            + " remove_stop_words = false, base_tokenizer = 'whitespace')");
    assertMatches("lance_match(body, 'The dog')", 0);
    sql(
        "ALTER TABLE t CREATE INDEX grams USING fts (body) WITH (base_tokenizer = 'ngram', stem ="
            + " false, train = false)");
    assertMatches("lance_match(body, 'uick b', 'operator=AND')", 0);
  }

  @Test
  void aMistakeIsNamed() {
    assertRefused(
        "SELECT * FROM t WHERE lance_match(id, 'x')", "no text index on id", "CREATE INDEX");
    assertRefused("SELECT * FROM t VERSION AS OF 1 WHERE lance_match(body, 'x')", "CREATE INDEX");
    assertRefused("SELECT * FROM t WHERE lance_match_phrase(title, 'x y')", "with_position = true");
    assertRefused(
        "SELECT * FROM t WHERE lance_match(upper(body), 'x')", "straight from a Lance table");
    assertRefused(
        "SELECT lance_match(body, 'x') FROM t GROUP BY body", "straight from a Lance table");
    assertRefused(
        "SELECT lance_match(s, 'x') FROM VALUES ('x') AS (s)", "straight from a Lance table");
    assertRefused("SELECT * FROM t WHERE lance_match(body, title)", "not a constant");
    assertRefused("SELECT * FROM t WHERE lance_match(body)", "(column, query[, options])");
    assertRefused(
        "SELECT * FROM t WHERE lance_match(body, 'x', 'fuzzyness=1')", "no option 'fuzzyness'");
    assertRefused("SELECT * FROM t WHERE lance_match(body, 'x', 'AND')", "key=value");
    assertRefused("SELECT * FROM t WHERE lance_match(body, 'x', 'fuzziness=9')", "from 0 to 3");
    assertRefused("SELECT * FROM t WHERE lance_match_phrase(body, 'x', -1)", "slop must be");
  }
}
