package org.lance.spark.release;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.Archives;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/**
 * Reads, changes and compacts the tables that each release wrote.
 *
 * <p>Each resource folder of this package is a release. It holds {@code catalog.zip}, the root of a
 * {@code dir} catalog, and {@code tables.sql}, which wrote it. Every table has a unique {@code id}
 * from 0 to 999. The script's temporary views are the oracle, since plain Spark evaluates them:
 *
 * <ul>
 *   <li>{@code expected_<table>} and {@code expected_<table>_<tag>} hold the rows. After the
 *       table's own columns, they may have metadata columns.
 *   <li>{@code released_tables}, {@code released_tags}, {@code released_properties}, {@code
 *       released_filters} and {@code released_indexes} list what to check. Their first column,
 *       {@code owner}, names the table.
 * </ul>
 */
class ReleasedTablesTest extends SparkSuite {
  private static final int NEIGHBOURS = 3;

  /** Lance builds a graph anew as it compacts, and by chance leaves a row with no link to it. */
  private static final int MISSES_IN_A_NEW_GRAPH = 3;

  static List<String> releases() throws IOException, URISyntaxException {
    try (Stream<Path> entries = Files.list(resources())) {
      return entries.filter(Files::isDirectory).map(path -> path.toFile().getName()).toList();
    }
  }

  @ParameterizedTest
  @MethodSource("releases")
  void tablesAreReadWholeThenChangedAndCompacted(String release) throws Exception {
    set("spark.sql.sources.v2.bucketing.enabled", true);
    // Generating code for each small query would take most of the time.
    set("spark.sql.codegen.wholeStage", false);
    defineViews(resources().resolve(release).resolve("tables.sql"));
    Archives.unzip(
        Files.newInputStream(resources().resolve(release).resolve("catalog.zip")), folder);

    List<String> tables = strings(spark.table("released_tables"));
    assertThat(listTables()).isNotEmpty().containsExactlyInAnyOrderElementsOf(tables);
    for (String table : tables) {
      Dataset<Row> released = evaluated(expectedView(table));
      assertRows(table, spark.table(table), released);
      assertWorks(table, withoutMetadata(released));
      assertGraphs(table, released, 0);

      Dataset<Row> changed = changeAndCompact(table, withoutMetadata(released));
      assertRows(table, spark.table(table), changed);
      assertWorks(table, changed);
      assertGraphs(table, changed, MISSES_IN_A_NEW_GRAPH);
      // Rows that no statement touched keep their metadata, such as stable row ids.
      String untouched = "id < 1000 AND id % 7 > 1";
      assertRows(table, spark.table(table).where(untouched), released.where(untouched));
    }
  }

  /** Runs each kind of change on a table, and returns the rows that it should then have. */
  private Dataset<Row> changeAndCompact(String table, Dataset<Row> before) {
    Dataset<Row> added = shifted(before.where("id % 7 = 0"), 2000);
    sql("DELETE FROM " + table + " WHERE id % 7 = 0");
    sql("UPDATE " + table + " SET id = id + 1000 WHERE id % 7 = 1");
    added.createOrReplaceTempView("added");
    sql("INSERT INTO %s SELECT * FROM added", table);
    for (Row index : listed("indexes", table)) {
      sql("ALTER TABLE %s OPTIMIZE INDEX %s", table, index.<String>getAs("name"));
    }
    assertThat(sql("OPTIMIZE " + table).first().<Long>getAs("fragments_removed"))
        .as("fragments of %s that were compacted", table)
        .isPositive();
    assertThat(sql("VACUUM %s RETAIN 0 HOURS", table).first().<Long>getAs("old_versions"))
        .as("versions of %s that were vacuumed", table)
        .isPositive();
    return before.where("id % 7 > 1").union(shifted(before.where("id % 7 = 1"), 1000)).union(added);
  }

  private void assertWorks(String table, Dataset<Row> expected) {
    assertTags(table);
    assertProperties(table, expected);
    assertFilters(table, expected);
    assertIndexes(table, expected);
  }

  private void assertTags(String table) {
    List<String> tags = listed("tags", table).stream().map(tag -> tag.getString(1)).toList();
    assertThat(strings(sql("SHOW TAGS FROM " + table))).containsExactlyInAnyOrderElementsOf(tags);
    for (String tag : tags) {
      String tagged = "%s VERSION AS OF '%s'".formatted(table, tag);
      Dataset<Row> expected = spark.table(expectedView(table) + "_" + tag);
      assertRows(tagged, sql("SELECT * FROM " + tagged), expected);
    }
  }

  private void assertProperties(String table, Dataset<Row> expected) {
    List<String> shown = rows("SHOW TBLPROPERTIES " + table);
    for (Row property : listed("properties", table)) {
      String key = property.getAs("key");
      String value = property.getAs("value");
      assertThat(shown).as("properties of %s", table).contains("[" + key + "," + value + "]");
      if (key.equals("lance.partition.columns")) {
        expected.createOrReplaceTempView("plain");
        String byKeys = "SELECT %1$s, sum(id) FROM %2$s GROUP BY %1$s";
        Dataset<Row> grouped = sql(byKeys, value, table);
        assertThat(Results.rows(grouped)).isEqualTo(rows(byKeys, value, "plain"));
        assertThat(Results.exchanges(grouped)).as("shuffles of %s by its keys", table).isZero();
      }
    }
  }

  private void assertFilters(String table, Dataset<Row> expected) {
    for (Row row : listed("filters", table)) {
      String filter = row.getAs("filter");
      Dataset<Row> filtered = spark.table(table).where(filter);
      assertRows(table + " where " + filter, filtered, expected.where(filter));
      if (row.<Boolean>getAs("prunes")) {
        assertThat(Results.plannedRows(filtered))
            .as("rows of %s planned for %s", table, filter)
            .isLessThan(expected.collectAsList().size() / 2);
      }
    }
  }

  private void assertIndexes(String table, Dataset<Row> expected) {
    List<String> shown = Results.rows(sql("SHOW INDEXES FROM " + table).select("name", "fields"));
    for (Row index : listed("indexes", table)) {
      String field = index.getAs("field");
      String metric = index.getAs("metric");
      assertThat(shown).contains("[" + index.getAs("name") + ",[" + field + "]]");
      if (metric != null) {
        assertNeighbours(table, field, metric, expected);
      }
    }
  }

  /** Searches every list and ranks every candidate, so the index must give the true neighbours. */
  private void assertNeighbours(String table, String field, String metric, Dataset<Row> expected) {
    Dataset<Row> queries = queriesOf(expected, field);
    List<Row> vectors = expected.select("id", field).collectAsList();
    List<String> nearest = trueNeighbours(queries, vectors, metric);
    for (String strategy : List.of("batched", "probe")) {
      Dataset<Row> pairs =
          LanceKnn.kNearestJoin(queries.coalesce(1), spark.table(table))
              .on("qv", field)
              .k(NEIGHBOURS)
              .metric(metric)
              .strategy(strategy)
              .nprobes(vectors.size())
              .refineFactor(vectors.size())
              .join()
              .select("q", "id");
      String search = strategy + " search of " + table + "." + field;
      assertThat(Results.rows(pairs)).as(search).containsExactlyInAnyOrderElementsOf(nearest);
      // An exact search would give the same rows without the index.
      assertThat(Results.metric(pairs, "exact_queries")).as(search).isZero();
      assertThat(Results.metric(pairs, "batched_queries") + Results.metric(pairs, "probed_queries"))
          .as(search)
          .isPositive();
    }
  }

  /** Only a search with fewer candidates than the table has rows walks an HNSW graph. */
  private void assertGraphs(String table, Dataset<Row> expected, int allowedMisses) {
    for (Row index : listed("indexes", table)) {
      if (!index.<String>getAs("name").startsWith("hnsw")) {
        continue;
      }
      String field = index.getAs("field");
      String metric = index.getAs("metric");
      Dataset<Row> queries = queriesOf(expected, field);
      List<Row> vectors = expected.select("id", field).collectAsList();
      List<String> nearest = trueNeighbours(queries, vectors, metric);
      Dataset<Row> pairs =
          LanceKnn.kNearestJoin(queries.coalesce(1), spark.table(table))
              .on("qv", field)
              .k(NEIGHBOURS)
              .metric(metric)
              .strategy("probe")
              .nprobes(vectors.size())
              .refineFactor((vectors.size() - 1) / NEIGHBOURS)
              .join()
              .select("q", "id");
      assertThat(Results.rows(pairs))
          .as("search of the graphs of %s.%s", table, field)
          .hasSameSizeAs(nearest)
          .filteredOn(pair -> !nearest.contains(pair))
          .hasSizeLessThanOrEqualTo(allowedMisses);
      assertThat(Results.strategiesUsed(pairs)).containsExactly("probe");
    }
  }

  private static Dataset<Row> queriesOf(Dataset<Row> rows, String field) {
    return rows.where("id % 13 = 2").selectExpr("id AS q", field + " AS qv");
  }

  private static List<String> trueNeighbours(
      Dataset<Row> queries, List<Row> vectors, String metric) {
    return queries.collectAsList().stream()
        .flatMap(
            query ->
                vectors.stream()
                    .sorted(Comparator.comparing(row -> distance(metric, query, row)))
                    .limit(NEIGHBOURS)
                    .map(row -> "[" + query.get(0) + "," + row.get(0) + "]"))
        .toList();
  }

  /** The distance between the vectors in two rows' second columns. Lower is nearer. */
  private static double distance(String metric, Row left, Row right) {
    List<Float> a = left.getList(1);
    List<Float> b = right.getList(1);
    return switch (metric) {
      case "l2" -> dot(a, a) - 2 * dot(a, b) + dot(b, b);
      case "cosine" -> -dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
      case "dot" -> -dot(a, b);
      default -> throw new IllegalArgumentException("Unknown metric " + metric);
    };
  }

  private static double dot(List<Float> a, List<Float> b) {
    return IntStream.range(0, a.size()).mapToDouble(i -> (double) a.get(i) * b.get(i)).sum();
  }

  private static void assertRows(String what, Dataset<Row> stored, Dataset<Row> expected) {
    assertThat(stored.schema().catalogString())
        .as("columns of %s", what)
        .isEqualTo(withoutMetadata(expected).schema().catalogString());
    assertThat(Results.rows(stored.selectExpr(expected.columns())))
        .as("rows of %s", what)
        .isNotEmpty()
        .isEqualTo(Results.rows(expected));
  }

  private static Dataset<Row> withoutMetadata(Dataset<Row> rows) {
    return rows.drop(
        Arrays.stream(rows.columns())
            .filter(name -> name.startsWith("_") || name.contains("__blob_"))
            .toArray(String[]::new));
  }

  private static Dataset<Row> shifted(Dataset<Row> rows, int offset) {
    return rows.withColumn("id", rows.col("id").plus(offset));
  }

  /** A view's rows, held on the driver so that later queries of them start no job. */
  private Dataset<Row> evaluated(String view) {
    return spark.createDataFrame(spark.table(view).collectAsList(), spark.table(view).schema());
  }

  private static String expectedView(String table) {
    return "expected_" + table.substring(table.lastIndexOf('.') + 1);
  }

  private List<Row> listed(String kind, String table) {
    return sql("SELECT * FROM released_%s WHERE owner = '%s'", kind, table).collectAsList();
  }

  private List<String> listTables() {
    return Stream.concat(Stream.of(""), strings(sql("SHOW NAMESPACES")).stream().map(n -> "." + n))
        .flatMap(
            namespace ->
                strings(
                    sql("SHOW TABLES IN lance" + namespace)
                        .where("NOT isTemporary")
                        .selectExpr("concat_ws('.', nullif(namespace, ''), tableName)"))
                    .stream())
        .toList();
  }

  private static List<String> strings(Dataset<Row> firstColumn) {
    return firstColumn.collectAsList().stream().map(row -> row.getString(0)).toList();
  }

  private void defineViews(Path script) throws IOException {
    String statements =
        Files.readAllLines(script).stream()
            .filter(line -> !line.startsWith("--"))
            .collect(joining("\n"));
    // A view keeps the catalog that was current, so none of these can read a stored table.
    set("spark.sql.defaultCatalog", "spark_catalog");
    Stream.of(statements.split("(?m);$"))
        .map(String::strip)
        .filter(statement -> statement.startsWith("CREATE TEMPORARY VIEW"))
        .forEach(spark::sql);
    set("spark.sql.defaultCatalog", "lance");
  }

  private static Path resources() throws URISyntaxException {
    // A file of the first release locates the folder, which may lie apart from the classes.
    return Path.of(ReleasedTablesTest.class.getResource("0.1.0/tables.sql").toURI())
        .getParent()
        .getParent();
  }
}
