package org.lance.spark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.spark.testing.SparkSuite;

/**
 * Random nested values, with NULLs at every level, come back as they were from each kind of read.
 * For a long run, pass {@code -Dlance.test.types=100}.
 */
class NestedNullsTest extends SparkSuite {
  private static final String UNREADABLE = "cannot read back what it has written of the column c";

  private Random random = new Random(0);

  static Stream<String> types() {
    Random shapes = new Random(1);
    return Stream.concat(
        Stream.of(
            "ARRAY<STRUCT<a: INT, b: ARRAY<STRING>>>",
            "MAP<INT, STRING>",
            "STRUCT<a: INT, b: ARRAY<STRUCT<a: INT, b: STRING>>>"),
        Stream.generate(() -> type(shapes, 3)).limit(Integer.getInteger("lance.test.types", 0)));
  }

  private static String type(Random shapes, int depth) {
    return switch (depth == 0 ? shapes.nextInt(3) : 3 + shapes.nextInt(4)) {
      case 0 -> "INT";
      case 1, 2 -> "STRING";
      case 3 -> "ARRAY<" + type(shapes, depth - 1) + ">";
      case 4 -> "MAP<INT, " + type(shapes, depth - 1) + ">";
      default ->
          "STRUCT<a: "
              + type(shapes, shapes.nextInt(depth))
              + ", b: "
              + type(shapes, depth - 1)
              + ">";
    };
  }

  private Object value(DataType type) {
    if (random.nextInt(4) == 0) {
      return null;
    }
    if (type instanceof ArrayType array) {
      return Stream.generate(() -> value(array.elementType())).limit(random.nextInt(3)).toList();
    }
    if (type instanceof MapType map) {
      return random.nextBoolean() ? Map.of() : Collections.singletonMap(1, value(map.valueType()));
    }
    if (type instanceof StructType struct) {
      return RowFactory.create(
          Arrays.stream(struct.fields()).map(field -> value(field.dataType())).toArray());
    }
    return type.equals(DataTypes.IntegerType) ? random.nextInt(9) : "s" + random.nextInt(9);
  }

  @ParameterizedTest
  @MethodSource("types")
  void filteredReadsUpdatesAndCompactionKeepEveryNull(String type) {
    random = new Random(type.hashCode());
    StructType schema = StructType.fromDDL("id INT, c " + type);
    spark
        .createDataFrame(
            IntStream.range(0, 200)
                .mapToObj(id -> RowFactory.create(id, value(schema.apply("c").dataType())))
                .toList(),
            schema)
        .createOrReplaceTempView("source");
    tableAndView(
        "t", "'enable_stable_row_ids' = '" + random.nextBoolean() + "'", "SELECT * FROM source");
    String query = "SELECT id, to_json(struct(c)) FROM $t ";

    assertAsSpark("t", query + "WHERE id > 20");
    sql("ALTER TABLE t CREATE INDEX z USING zonemap (id) WITH (rows_per_zone = 10)");
    assertAsSpark("t", query + "WHERE id BETWEEN 30 AND 45");
    assertAsSpark(
        "t", "SELECT to_json(struct(c)) FROM (SELECT * FROM $t ORDER BY id DESC LIMIT 20)");
    sql("UPDATE t SET id = id + 0 WHERE id < 90");
    sql("OPTIMIZE t");
    assertAsSpark("t", query);
  }

  @Test
  void whatLanceCouldNotReadBackIsNeverCommitted() {
    String sparse =
        "SELECT id, CASE WHEN id = 0 THEN named_struct('a', array('x', 'xx', 'xx', NULL, NULL,"
            + " 'xx', 'xx', 'xx'), 'b', true) WHEN id % 2 = 1 THEN named_struct('a', array(), 'b',"
            + " true) END AS c FROM ";
    assertRefused(
        "CREATE TABLE t AS " + sparse + "range(0, 300, 1, 1)", UNREADABLE, "a struct of NULLs");

    sql("CREATE TABLE t AS " + sparse + "range(1)");
    sql("INSERT INTO t " + sparse + "range(1, 300, 1, 1)");
    assertRefused("OPTIMIZE t", UNREADABLE);
    assertThat(rows("SELECT count(c) FROM t")).containsExactly("[151]");
  }
}
