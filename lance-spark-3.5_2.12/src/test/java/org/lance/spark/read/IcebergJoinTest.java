package org.lance.spark.read;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.KeyedSuite;
import org.lance.spark.testing.RandomSql;
import org.lance.spark.testing.Results;

@EverySpark
class IcebergJoinTest extends KeyedSuite {
  @BeforeEach
  void addIceberg() {
    set("spark.sql.catalog.ice", "org.apache.iceberg.spark.SparkCatalog");
    set("spark.sql.catalog.ice.type", "hadoop");
    set("spark.sql.catalog.ice.warehouse", folder.resolve("iceberg"));
    set("spark.sql.iceberg.planning.preserve-data-grouping", true);
  }

  @Test
  void everyTransformGivesIcebergsValues() {
    set("spark.sql.session.timeZone", "America/St_Johns");
    sql(new RandomSql(new Random(0)).rows(300))
        .union(sql(new RandomSql(new Random(1)).rows(300)))
        .selectExpr(
            "*",
            "timestamp_micros(xxhash64(id) DIV 400) AS any_ts",
            "timestamp_micros((id DIV 3 - 50) * 43200000000 + id % 3 - 1) AS edge",
            "date_from_unix_date(int(31 * id - 4000)) AS any_day")
        .createOrReplaceTempView("samples");
    List<String> calls = new ArrayList<>();
    for (String column : "tiny small i l money big s bytes day ts ntz any_ts".split(" ", -1)) {
      calls.add("bucket(1000003, " + column + ")");
    }
    for (String column : "day any_day ts ntz any_ts edge".split(" ", -1)) {
      Stream.of("years", "months", "days", "hours")
          .filter(period -> !(period.equals("hours") && column.endsWith("day")))
          .forEach(period -> calls.add(period + "(" + column + ")"));
    }

    Function<String, List<String>> results =
        catalog ->
            rows(
                calls.stream()
                    .map(call -> catalog + call)
                    .collect(joining(", ", "SELECT ", " FROM samples")));
    assertThat(results.apply("lance.")).hasSize(600).isEqualTo(results.apply("ice.system."));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "bucket(3, id), bucket(2, name), days(ts)",
        " bucket(2, money), months(day), hours(ts)"
      })
  void tablesThatAreTransformedAlikeJoinWithNoShuffle(String transforms) {
    String create =
        "CREATE TABLE %s PARTITIONED BY (%s) AS SELECT id, nullif(string(id), '7') AS name,"
            + " timestamp_seconds(9000 * (id %% 3) - 9000) AS ts,  CAST(id /"
            + " 4 AS DECIMAL(9, 2)) AS money, date_from_unix_date(int(id) - 9) AS day FROM"
            + " range(%d)";
    sql(create, "a", transforms, 20);
    sql(create, "ice.db.b USING iceberg", transforms, 30);

    assertAsShuffled(
        "SELECT 1 FROM a FULL JOIN ice.db.b USING ("
            + transforms.replaceAll("\\w+\\((\\d, )?(\\w+)\\)", "$2")
            + ")",
        0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLanceTableJoinsAnIcebergTableWithNoShuffle(boolean adaptive) {
    set("spark.sql.adaptive.enabled", adaptive);
    String create =
        "CREATE TABLE %s PARTITIONED BY (region, day) AS SELECT nullif(concat('r', id %% 3), 'r2')"
            + " AS region, date_from_unix_date(CAST(%d + id %% 4 AS INT)) AS day, id AS x FROM"
            + " range(36)";
    sql(create, "a", 0);
    sql(create, "ice.db.b USING iceberg", 1);
    String join = "SELECT * FROM a FULL JOIN ice.db.b USING (region, day)";

    Dataset<Row> reported = sql(join);
    List<String> rows = Results.rows(reported);
    assertThat(Results.exchanges(reported)).isZero();
    set("spark.lance.partition.reporting.enabled", false);
    Dataset<Row> shuffled = sql(join);
    assertThat(rows).hasSize(90).isEqualTo(Results.rows(shuffled));
    assertThat(Results.exchanges(shuffled)).isEqualTo(2);
  }
}
