package org.lance.spark.testing;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Generates random rows and predicates over one schema. Both draw on the same few edge-case values,
 * so that predicates often match rows.
 */
public final class RandomSql {
  private record Column(String name, String type, List<String> values) {
    Column(String name, String type, String values) {
      this(
          name,
          type,
          Stream.concat(Arrays.stream(values.split("\\|", -1)), Stream.of("NULL"))
              .map(value -> "CAST(" + value + " AS " + type + ")")
              .toList());
    }
  }

  private static final String REALS =
      "'-inf'|-1.5|'-0.0'|0|'1e-45'|0.1|2|'inf'|'nan'|double('inf') - double('inf')";
  private static final String STRINGS =
      "''|'%'|'A'|'a'|'a\\'b'|'a\\\\'|'a_'|'ab'|'abc'|'b'|'é'|'～'|'😀'|'😀a'";
  private static final String TIMES =
      "'0001-01-01'|'1969-12-31 23:59:59.999999'|'1970-01-01'|'2024-03-10 02:30:00'|'2024-03-10"
          + " 02:30:00.000001'|'9999-12-31'";

  private static final List<Column> COLUMNS =
      List.of(
          new Column("tiny", "TINYINT", "-128|-1|0|1|2|127"),
          new Column("small", "SMALLINT", "-32768|0|1|300|32767"),
          new Column("i", "INT", "-2147483648|-5|0|1|2|3|4|5|6|2147483647"),
          new Column("l", "BIGINT", "-9223372036854775808|-1|0|1|4294967296|9223372036854775807"),
          new Column("f", "FLOAT", REALS),
          new Column("d", "DOUBLE", REALS),
          new Column("money", "DECIMAL(9,2)", "-9999999.99|-0.01|0|1.25|1.26|9999999.99"),
          new Column("big", "DECIMAL(38,10)", "'-1e27'|0|'1e-10'|'12345678901234567890.1'|'1e27'"),
          new Column("s", "STRING", STRINGS),
          new Column("bytes", "BINARY", "X''|X'00'|X'0000'|X'27'|X'7f'|X'80'|X'ff'"),
          new Column("day", "DATE", TIMES),
          new Column("ts", "TIMESTAMP", TIMES),
          new Column("ntz", "TIMESTAMP_NTZ", TIMES),
          new Column(
              "span",
              "INTERVAL DAY TO SECOND",
              "'-1 00:00:00'|'0 00:00:00'|'0 00:00:00.000001'|'9 00:00:00'"),
          new Column("flag", "BOOLEAN", "false|true"),
          new Column("st.x", "INT", "-1|0|1|2|3"),
          new Column("st.y", "STRING", STRINGS));

  private final Random random;

  /** The columns that are picked most often, so that predicates and indexes often share one. */
  private final List<Column> favourites;

  public RandomSql(Random random) {
    this.random = random;
    this.favourites = Stream.generate(() -> pick(COLUMNS)).limit(3).toList();
  }

  /** Rows with the ids from 0, in which a column's values come in runs of some length. */
  public String rows(int count) {
    List<String> values = new ArrayList<>(List.of("id"));
    Map<String, String> fields = new LinkedHashMap<>();
    for (Column column : COLUMNS) {
      String value =
          "array(%s)[CAST(pmod(%s(id DIV %d), %d) AS INT)]"
              .formatted(
                  String.join(", ", column.values),
                  random.nextBoolean() ? "hash" : "",
                  pick(List.of(1, 3, 10, 25, 60)),
                  column.values.size() - random.nextInt(2));
      if (column.name.contains(".")) {
        fields.put(column.name, value);
      } else {
        values.add(value + " AS " + column.name);
      }
    }
    values.add(
        "IF(id DIV %d %% 5 = 0, NULL, named_struct('x', %s, 'y', %s)) AS st"
            .formatted(1 + random.nextInt(20), fields.get("st.x"), fields.get("st.y")));
    return "SELECT " + String.join(", ", values) + " FROM range(0, " + count + ", 1, 1)";
  }

  public String column() {
    return pickColumn().name;
  }

  /** A column that is not inside a struct. */
  public String flatColumn() {
    return Stream.generate(this::column)
        .filter(name -> !name.contains("."))
        .findFirst()
        .orElseThrow();
  }

  /** A clause that partitions by a transform of a column, or nothing if its type has none. */
  public String partitioning(String column) {
    List<String> transforms =
        switch (column) {
          case "f", "d", "span", "flag" -> List.of();
          case "day" -> List.of("bucket(3, ", "years(", "months(", "days(");
          case "ts", "ntz" -> List.of("bucket(3, ", "years(", "months(", "days(", "hours(");
          default -> List.of("bucket(2, ", "bucket(5, ");
        };
    return transforms.isEmpty() ? "" : "PARTITIONED BY (" + pick(transforms) + column + "))";
  }

  public String predicate(int depth) {
    int shape = depth == 0 ? 0 : random.nextInt(6);
    return switch (shape) {
      case 0 -> leaf();
      case 1 -> "NOT (" + predicate(depth - 1) + ")";
      default ->
          "("
              + predicate(depth - 1)
              + (shape % 2 == 0 ? " AND " : " OR ")
              + predicate(depth - 1)
              + ")";
    };
  }

  public <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String leaf() {
    Column column = pickColumn();
    Supplier<String> value = () -> pick(column.values);
    if (column.type.equals("STRING") && random.nextInt(3) == 0) {
      return pick(List.of("startswith", "endswith", "contains"))
          + "("
          + column.name
          + ", "
          + value.get()
          + ")";
    }
    return switch (random.nextInt(10)) {
      case 0 ->
          pick(List.of(column.name, column.name, "st")) + pick(List.of(" IS NULL", " IS NOT NULL"));
      case 1, 2 ->
          column.name
              + pick(List.of(" IN ", " NOT IN "))
              + Stream.generate(value)
                  .limit(1 + random.nextInt(5))
                  .collect(joining(", ", "(", ")"));
      case 3 -> column.name + " BETWEEN " + value.get() + " AND " + value.get();
      case 4 -> random.nextInt(3) == 0 ? "id % 3 = 0" : value.get() + " < " + column.name;
      default ->
          column.name
              + pick(List.of(" = ", " <> ", " < ", " <= ", " > ", " >= ", " <=> "))
              + value.get();
    };
  }

  private Column pickColumn() {
    return pick(random.nextInt(8) == 0 ? COLUMNS : favourites);
  }
}
