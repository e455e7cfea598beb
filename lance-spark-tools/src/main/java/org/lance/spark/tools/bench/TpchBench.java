package org.lance.spark.tools.bench;

import static java.util.stream.Collectors.joining;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Date;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * Runs TPC-H's 22 queries at scale 1 on Lance and on Parquet, in one JVM, and compares their rows.
 * The data comes from Trino's generator, and the queries from Spark's tests.
 */
final class TpchBench {
  private static final int QUERIES = 22;
  private static final int RUNS = 5;
  private static final int GENERATING_TASKS = 4;

  private TpchBench() {}

  static Map<String, Runnable> parts() {
    Map<String, Runnable> parts = new LinkedHashMap<>();
    parts.put("spark4", () -> compare(Environment.OURS_ON_4_2));
    parts.put("spark3", () -> compare(Environment.OURS_ON_3_5));
    return parts;
  }

  private static void compare(Environment environment) {
    Bench.once("tpch_scale_1", TpchBench::makeTables);
    List<List<Comparison.Timing>> timings =
        environment.measure(
            TpchTable.getTables().stream()
                .map(TpchTable::getTableName)
                .map(
                    name ->
                        "CREATE TABLE spark_catalog.default.%s USING parquet LOCATION '%s'"
                            .formatted(name, Bench.parquet("tpch_" + name)))
                .toList(),
            queries().stream()
                .map(
                    query ->
                        new Comparison(
                            RUNS,
                            List.of(
                                List.of("USE lance.tpch", query),
                                List.of("USE spark_catalog.default", query))))
                .toList());
    Report.heading("TPC-H at scale 1, warm: " + environment.title);
    double lance = 0;
    double parquet = 0;
    for (int i = 0; i < QUERIES; i++) {
      report("query " + (i + 1), timings.get(i).get(0).seconds(), timings.get(i).get(1).seconds());
      lance += timings.get(i).get(0).seconds();
      parquet += timings.get(i).get(1).seconds();
    }
    report("all", lance, parquet);
  }

  private static void report(String label, double lance, double parquet) {
    Report.line(label, lance, Report.ratio(lance / parquet, "Parquet's time"));
  }

  private static List<String> queries() {
    try (FileSystem jar =
        FileSystems.newFileSystem(Path.of(Environment.rivalClassPath("tpch-queries")))) {
      List<String> queries = new ArrayList<>();
      for (int number = 1; number <= QUERIES; number++) {
        queries.add(Files.readString(jar.getPath("tpch/q" + number + ".sql")));
      }
      return queries;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void makeTables(SparkSession spark) {
    spark.sql("CREATE NAMESPACE IF NOT EXISTS lance.tpch");
    for (TpchTable<?> table : TpchTable.getTables()) {
      String name = table.getTableName();
      String parquet = Bench.parquet("tpch_" + name);
      generate(spark, table).write().mode("overwrite").parquet(parquet);
      spark.read().parquet(parquet).writeTo("lance.tpch." + name).createOrReplace();
    }
  }

  private static Dataset<Row> generate(SparkSession spark, TpchTable<?> table) {
    String name = table.getTableName();
    // The generator gives all of a tiny table's rows for every part.
    int parts = table == TpchTable.NATION || table == TpchTable.REGION ? 1 : GENERATING_TASKS;
    return spark.createDataFrame(
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .parallelize(IntStream.rangeClosed(1, parts).boxed().toList(), parts)
            .flatMap(part -> rowsOf(TpchTable.getTable(name), part, parts)),
        StructType.fromDDL(
            table.getColumns().stream()
                .map(column -> column.getColumnName() + " " + typeOf(column))
                .collect(joining(", "))));
  }

  private static <E extends TpchEntity> Iterator<Row> rowsOf(
      TpchTable<E> table, int part, int parts) {
    return StreamSupport.stream(table.createGenerator(1, part, parts).spliterator(), false)
        .map(
            row ->
                RowFactory.create(
                    table.getColumns().stream().map(column -> valueOf(column, row)).toArray()))
        .iterator();
  }

  private static String typeOf(TpchColumn<?> column) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> "BIGINT";
      case INTEGER -> "INT";
      case DATE -> "DATE";
      case DOUBLE -> "DECIMAL(15, 2)";
      case VARCHAR -> "STRING";
    };
  }

  private static <E extends TpchEntity> Object valueOf(TpchColumn<E> column, E row) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> column.getIdentifier(row);
      case INTEGER -> column.getInteger(row);
      case DATE -> Date.valueOf(LocalDate.ofEpochDay(column.getDate(row)));
      case DOUBLE -> BigDecimal.valueOf(Math.round(100 * column.getDouble(row)), 2);
      case VARCHAR -> column.getString(row);
    };
  }
}
