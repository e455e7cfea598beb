package org.lance.spark.search;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Jobs;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** The arguments and the plans of the search functions. Row {@code id} lies at (id, 0). */
class SearchFunctionTest extends SparkSuite {
  private static final int ROWS = 3000;
  private static final String NEAR_ZERO = "VECTOR_SEARCH('t', array(0, 0), ";

  private static String range(int from, int to) {
    return ("SELECT int(id) AS id, array(concat('t', id %% 3)) AS tags, concat('doc', repeat('"
            + " rare', IF(id %% 1000 = 2, id DIV 1000 + 1, 0))) AS body, array(float(id), 0F)"
            + " AS vector FROM range(%d, %d, 1, 3)")
        .formatted(from, to);
  }

  @BeforeEach
  void createTable() {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('vector.arrow.fixed-size-list.size' = 2) AS "
            + range(1, ROWS));
  }

  private void createIndexes() {
    sql("ALTER TABLE t CREATE INDEX near USING ivf_flat (vector) WITH (num_partitions = 4)");
    sql("ALTER TABLE t CREATE INDEX words USING fts (body)");
  }

  /** The rows in the order that they come. */
  private String inOrder(String query) {
    return sql(query).collectAsList().stream().map(Row::toString).collect(joining());
  }

  private String ids(String call) {
    return inOrder("SELECT id FROM " + call);
  }

  @Test
  @EverySpark
  void eachFunctionReturnsOneGlobalTopK() {
    createIndexes();
    assertThat(inOrder("SELECT id, _distance FROM VECTOR_SEARCH('t', array(1000.25D, 1), 3)"))
        .isEqualTo("[1000,1.0625][1001,1.5625][999,2.5625]");
    assertThat(ids("search('lance.t', 'RARE words', 2)")).isEqualTo("[2002][1002]");
    assertThat(
            inOrder(
                "SELECT id, _distance, _score > 0, round(_relevance_score, 3) FROM"
                    + " HYBRID_SEARCH('t', array(0, 0), 'rare', 3, rrf_k => 1)"))
        .isEqualTo("[1,1.0,null,1.0][2002,null,true,1.0][2,4.0,true,0.833]");
    assertThat(
            sql("SELECT * FROM HYBRID_SEARCH(table => 't', query_vector => array(0, 0),"
                    + " search_query => 'x')")
                .columns())
        .containsExactly("id", "tags", "body", "vector", "_distance", "_score", "_relevance_score");
    assertThat(sql("SELECT * FROM VECTOR_SEARCH('t', array(0, 0))").count()).isEqualTo(10);
  }

  @Test
  @EverySpark
  void onlyTheColumnsInUseAreFetched() {
    createIndexes();
    Dataset<Row> search =
        sql("SELECT upper(body) FROM " + NEAR_ZERO + "5, filter => 'id > 10') WHERE id < 14");
    assertThat(search.collectAsList()).hasSize(3);
    assertThat(Results.plan(search)).contains("index: near", "`id` > 10", "fetch: [id, body]");
    assertThat(Results.counter(search, Counter.ROWS_FETCHED)).isEqualTo(5);
    assertThat(Results.plan(sql("SELECT count(*) FROM SEARCH('t', 'rare')")))
        .contains("text index: words", "fetch: []");
  }

  @Test
  void argumentsChooseTheColumnsAndTheRows() {
    Dataset<Row> chosen =
        sql(
            "SELECT * FROM "
                + NEAR_ZERO
                + "columns => array('BODY', '_rowid', 'id', '_distance'))");
    assertThat(chosen.columns()).containsExactly("body", "_rowid", "id", "_distance");
    assertThat(
            inOrder(
                "SELECT _rowid FROM "
                    + NEAR_ZERO
                    + "limit => 1, offset => 1500, columns => '*', with_row_id => true)"))
        .isEqualTo(inOrder("SELECT _rowid FROM t WHERE id = 1501"));
    for (int round = 0; round < 2; round++) {
      assertThat(ids(NEAR_ZERO + "num_results => 2, offset => 3)")).isEqualTo("[4][5]");
      assertThat(ids(NEAR_ZERO + "lower_bound => 4, upper_bound => 25)")).isEqualTo("[2][3][4]");
      assertThat(ids(NEAR_ZERO + "2, lower_bound => 4e6)")).isEqualTo("[2000][2001]");
      assertThat(ids(NEAR_ZERO + "3, filter => 'array_contains(tags, \"t0\")')"))
          .isEqualTo("[3][6][9]");
      assertThat(
              ids(NEAR_ZERO + "7, filter => 'array_contains(tags, \"t0\")', prefilter => false)"))
          .isEqualTo("[3][6]");
      assertThat(ids(NEAR_ZERO + "4, filter => 'id > 2', prefilter => false)")).isEqualTo("[3][4]");
      assertThat(ids(NEAR_ZERO + "filter => 'id < 0')") + ids(NEAR_ZERO + "filter => 'false')"))
          .isEmpty();
      createIndexes();
    }
    assertThat(ids(NEAR_ZERO + "2, filter => 'lance_match(body, \"rare\")')"))
        .isEqualTo("[2][1002]");
    assertThat(ids("HYBRID_SEARCH('t', array(0, 0), 'rare', 1, candidates => 3)")).isEqualTo("[2]");
    assertThat(ids("VECTOR_SEARCH('t', transform(sequence(1, 2), i -> 9 - i), 1)"))
        .isEqualTo("[8]");
  }

  @Test
  void explainSaysWhenASecondTextIndexCostsATemporaryTable() {
    sql("CREATE TABLE two (body STRING)");
    sql("ALTER TABLE two CREATE INDEX older USING fts (body)");
    sql("INSERT INTO two VALUES ('rare'), ('common')");
    String search = "SELECT body FROM SEARCH('two', 'rare', fast_search => %s)";
    assertThat(Results.plan(sql(search, false))).contains("older").doesNotContain("temporary");

    sql("ALTER TABLE two CREATE INDEX newer USING fts (body)");
    for (boolean fast : List.of(false, true)) {
      assertThat(Results.plan(sql(search, fast))).contains("newer (through a temporary table");
      assertThat(rows(search, fast)).containsExactly("[rare]");
    }

    sql("ALTER TABLE two DROP INDEX older");
    assertThat(Results.plan(sql(search, false))).contains("newer").doesNotContain("temporary");
  }

  @Test
  void rowsWrittenAfterTheIndexesAreFoundUnlessLeftOut() {
    createIndexes();
    long version = otherWriter("t").version();
    sql("INSERT INTO t " + range(0, 1) + " UNION ALL " + range(9002, 9003));
    assertThat(ids(NEAR_ZERO + "1)") + ids("SEARCH('t', 'rare', 1)")).isEqualTo("[0][9002]");
    assertThat(Results.plan(sql("SELECT * FROM SEARCH('t', 'rare')")))
        .contains("indexes 2 rows more");
    for (String without : List.of("fast_search => true", "version => " + version)) {
      assertThat(
              ids(NEAR_ZERO + "1, " + without + ")")
                  + ids("SEARCH('t', 'rare', 1, " + without + ")"))
          .isEqualTo("[1][2002]");
    }
    Dataset<Row> exact = sql("SELECT id FROM " + NEAR_ZERO + "1, bypass_vector_index => true)");
    assertThat(Results.rows(exact)).containsExactly("[0]");
    assertThat(Results.counter(exact, Counter.DISTANCES)).isEqualTo(ROWS + 1);
  }

  @Test
  void aLargeTableWithNoIndexIsSearchedByEveryCore() throws TimeoutException {
    sql(
        "CREATE TABLE doubles AS SELECT id, IF(id = 77778, array(double('NaN'), 1), array(1 +"
            + " abs(id - 77777), 1D)) AS e FROM range(0, 600000, 1, 2)");
    String search =
        "SELECT id FROM VECTOR_SEARCH('doubles', array(-1, 0), 2, distance_type => 'dot')";
    assertThat(inOrder(search)).isEqualTo("[77777][77776]");
    assertThat(Jobs.of(spark, "CREATE TABLE found AS " + search))
        .anyMatch(job -> job.matches("Searching .* in 2 tasks"));
    assertRefused("SELECT * FROM VECTOR_SEARCH('doubles', array(1, 2, 3))", "3 elements");
  }

  @Test
  @EverySpark
  void aSearchIsPartOfAnyQuery() {
    createIndexes();
    sql("SELECT id, vector AS emb, body AS words FROM t WHERE id % 2 = 1 OR id = 2")
        .createOrReplaceTempView("odd");
    sql("CACHE TABLE t");
    assertThat(
            ids("VECTOR_SEARCH('odd', array(4.1, 0), 2)")
                + ids("SEARCH('odd', 'rare', search_columns => 'words')"))
        .isEqualTo("[5][3][2]");
    assertThat(
            inOrder(
                "SELECT a.id FROM " + NEAR_ZERO + "3) a JOIN SEARCH('t', 'rare') b ON a.id = b.id"))
        .isEqualTo("[2]");
    assertThat(inOrder("SELECT id FROM t WHERE id IN (SELECT id + 1 FROM " + NEAR_ZERO + "1))"))
        .isEqualTo("[2]");
    assertThat(
            inOrder(
                "SELECT match.id FROM nearest_join(TABLE(SELECT array(4.1F, 0F)), TABLE(odd), k =>"
                    + " 1)"))
        .isEqualTo("[5]");
    Dataset<Row> nearest = sql("SELECT * FROM " + NEAR_ZERO + "2)");
    assertThat(nearest.join(nearest, "id").count()).isEqualTo(2);

    nearest.cache().count();
    sql("INSERT INTO t " + range(0, 1));
    assertThat(Results.rows(nearest.select("id"))).containsExactly("[0]", "[1]");
  }

  @Test
  void aMistakeIsNamed() {
    String all = "SELECT * FROM ";
    assertRefused(all + "VECTOR_SEARCH('t', array(1, 2, 3))", "3 elements", "vector has 2");
    assertRefused(all + NEAR_ZERO + "vector_column => 'vectr')", "no column vectr");
    assertRefused(all + NEAR_ZERO + "vector_column => 'tags')", "must be ARRAY<FLOAT>");
    assertRefused(all + NEAR_ZERO + "columns => array('nme'))", "no column nme");
    assertRefused(all + NEAR_ZERO + "filter => 'nme = 1')", "nme");
    assertRefused(all + NEAR_ZERO + "filter => 'rand() < 0.5')", "must not be random");
    assertRefused(all + NEAR_ZERO + "nprobe => 1)", "Did you mean nprobes?");
    assertRefused(all + NEAR_ZERO + "3, limit => 4)", "k and limit are one argument");
    assertRefused(all + NEAR_ZERO + "0)", "k must be");
    assertRefused(all + NEAR_ZERO + "fast_search => true)", "has no vector index");
    for (String vector : List.of("array()", "array('1', '2')", "array(1, double('NaN'))", "1")) {
      assertRefused(all + "VECTOR_SEARCH('t', " + vector + ")", "an array of finite numbers");
    }
    assertRefused(all + "VECTOR_SEARCH('t')", "needs the argument query_vector");
    assertRefused(all + "SEARCH('t', 'rare')", "no text index", "CREATE INDEX");
    assertRefused(all + "SEARCH('missing', 'rare')", "TABLE_OR_VIEW_NOT_FOUND");
    sql("CREATE TEMPORARY VIEW grouped AS SELECT DISTINCT body FROM t");
    assertRefused(all + "SEARCH('grouped', 'rare')", "needs a Lance table");
  }
}
