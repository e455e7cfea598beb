package org.lance.spark.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** Variables, parameters and IDENTIFIER work in the connector's statements as in Spark's own. */
@EverySpark
class ParametersTest extends SparkSuite {
  @BeforeEach
  void twoFragments() {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '2') AS SELECT id,"
            + " array(float(id), 1F) AS v FROM range(0, 40, 1, 2)");
  }

  @Test
  void variablesAreSubstituted() {
    sql("SET tbl=t");
    sql("SET hours=0");
    assertThat(sql("OPTIMIZE ${tbl}").first().getLong(0)).isEqualTo(2);
    assertThat(sql("VACUUM lance.${tbl} RETAIN ${hours} HOURS").first().getLong(1)).isPositive();
  }

  @Test
  void namesAndValuesAreBound() {
    Map<String, Object> values =
        Map.of("t", "lance.t", "i", "`my index`", "c", "v", "m", "cosine", "n", 2);
    spark.sql(
        "ALTER TABLE IDENTIFIER(:t) CREATE INDEX IDENTIFIER(:i) USING ivf_flat (IDENTIFIER(:c))"
            + " WITH (metric = :m, num_partitions = :n)",
        values);
    assertThat(
            Results.rows(
                spark.sql("SHOW INDEXES FROM IDENTIFIER(:t)", values).select("name", "fields")))
        .containsExactly("[my index,[v]]");
    assertThat(
            otherWriter("t").<String>call(table -> table.getIndexStatistics("my index").toString()))
        .contains("cosine", "num_partitions=2");

    spark.sql(
        "ALTER TABLE IDENTIFIER(?) CREATE TAG IDENTIFIER(concat('v', ?)) AS OF VERSION ?",
        new Object[] {"t", "one", 1});
    assertThat(tags("IDENTIFIER('lance.' || 't')")).containsExactly("[vone,1]");
  }

  @Test
  void sessionVariablesGiveValuesToo() {
    assumeFalse(isSpark3());
    sql("DECLARE name = 't'");
    assertThat(rows("SHOW VERSIONS FROM IDENTIFIER(name)")).hasSize(1);
    assertThat(rows("EXECUTE IMMEDIATE 'SHOW VERSIONS FROM IDENTIFIER(?)' USING name")).hasSize(1);
  }

  @Test
  void aTimeKeepsItsInstant() {
    set("spark.sql.session.timeZone", "+08:00");
    Object first = sql("SHOW VERSIONS FROM t").first().get(1);
    sql("INSERT INTO t SELECT * FROM t");
    assertThat(
            Results.rows(spark.sql("RESTORE TABLE t TO TIMESTAMP AS OF :at", Map.of("at", first))))
        .containsExactly("[1,3]");
  }

  @Test
  void aValueIsNeverReadAsSql() {
    assertFails(
        () ->
            spark.sql(
                "VACUUM t WITH (before_version = :n)", Map.of("n", "1, delete_unverified = true")),
        "before_version must be");
    assertFails(
        () -> spark.sql("VACUUM IDENTIFIER(:t)", Map.of("t", "t RETAIN 0 HOURS")),
        "PARSE_SYNTAX_ERROR");
  }

  @Test
  void whatHasNoValueIsRefused() {
    assertRefused("VACUUM t RETAIN :hours HOURS", "UNBOUND_SQL_PARAMETER");
    assertRefused("VACUUM IDENTIFIER(NULL)", "not NULL");
    assertRefused("VACUUM IDENTIFIER(transform(array('t'), x -> x)[0])", "must be a constant");
    assertRefused("VACUUM IDENTIFIER('t'", "expected )");
    assertRefused("VACUUM IDENTIFIER(nope)", "nope");
  }

  @Test
  void aTableMayBeNamedIdentifier() {
    sql("CREATE TABLE `identifier` (id INT)");
    assertThat(rows("SHOW VERSIONS FROM identifier")).hasSize(1);
  }
}
