package org.lance.spark.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.Metadata;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;

/** An option or a property that looks like the connector's is honoured, or refused by its name. */
class OptionNamesTest extends SparkSuite {
  private static final String SIZE = "v.arrow.fixed-size-list.size";

  private Dataset<Row> vectors() {
    return sql("SELECT 1 AS id, array(1F, 2F) AS v");
  }

  private DataFrameWriter<Row> write(String option, String value) {
    return vectors().write().format("lance").option(option, value);
  }

  private String storedType(String table) {
    return otherWriter(table)
        .call(stored -> stored.getSchema().findField("v").getType().toString());
  }

  @Test
  void aReadRefusesWhatWouldChangeItsRows() {
    sql("CREATE TABLE t AS SELECT 1 AS id");
    sql("INSERT INTO t VALUES (2)");
    for (String name :
        List.of(
            "nearest",
            "fullTextQuery",
            "full_text_query",
            "brnach",
            "as_of_version",
            "verison",
            "versionAsOff")) {
      DataFrameReader read = spark.read().format("lance").option(name, "1");
      assertFails(() -> read.load(pathOf("t")).collectAsList(), "option " + name);
      assertFails(() -> read.table("t").collectAsList(), "option " + name);
    }
    assertThat(Results.rows(spark.read().option("version_as_of", 1).table("t")))
        .containsExactly("[1]");
  }

  @Test
  void aWriteRefusesWhatItWouldNotDo() {
    vectors().write().format("lance").save(pathOf("t"));
    Map.ofEntries(
            Map.entry("write_mode", "overwrite"),
            Map.entry("branch", "dev"),
            Map.entry("version", "1"),
            Map.entry("data_storage_version", "2.0"),
            Map.entry("partitionoverwritemod", "dynamic"),
            Map.entry("v.arrow.fixed_size_list.size", "2"),
            Map.entry("v.lance.structural-encoding", "x"),
            Map.entry("w.arrow.float16", "true"),
            Map.entry("enable_stable_row_ids", "true"),
            Map.entry("file_format_version", "2.0"),
            Map.entry(SIZE, "2"))
        .forEach(
            (name, value) -> {
              assertFails(() -> write(name, value).mode("append").save(pathOf("t")), name);
              assertFails(() -> write(name, value).mode("append").saveAsTable("t"), name);
            });
  }

  @Test
  void anOptionThatAgreesOrOnlyTunesIsAccepted() {
    Map<String, String> options =
        Map.of(
            "write_mode",
            "APPEND",
            "use_large_var_types",
            "true",
            "use_queued_write_buffer",
            "true",
            "queue_depth",
            "4",
            "maxRowsPerFile",
            "1",
            "v.lance.structural-encoding",
            "fullzip",
            "v.lance.rle-threshold",
            "0.5",
            "spark.sql.execution.arrow.enabled",
            "true",
            "file_format_version",
            "stable",
            SIZE,
            "2");
    Dataset<Row> twoRows = vectors().union(vectors()).coalesce(1);
    twoRows
        .write()
        .format("lance")
        .options(options)
        .options(Map.of("tags", "a", "write_codec", "b", "v.lance.dict-divisor", "2"))
        .mode("append")
        .save(pathOf("t"));
    twoRows.write().format("lance").options(options).mode("append").saveAsTable("t");

    assertThat(otherWriter("t").fragmentCount()).isEqualTo(4);
    assertFails(
        () -> write("write_mode", "append").mode("overwrite").save(pathOf("t")), "write_mode");
  }

  @Test
  void aMisspeltPropertyIsRefusedButAStoredOneDoesNoHarm() {
    Map<String, String> properties =
        Map.of(
            "v.arrow.fixed_size_list.size", "Write " + SIZE,
            "v.arrow.dimension", "arrow.float16",
            "v.lance.bss", "off, on, auto",
            "v.lance.rle-threshold", "from 0 to 1",
            "arrow.fixed-size-list.size", "<column>.",
            "lance.partition.column", "Write lance.partition.columns",
            "lance.cluster.columns", "lance.zonemap.columns",
            "enableStableRowIds", "Write enable_stable_row_ids");
    sql("CREATE TABLE t (id INT, v ARRAY<FLOAT>) TBLPROPERTIES ('lance.auto_cleanup.x' = '1')");
    properties.forEach(
        (key, advice) -> {
          String clause = " TBLPROPERTIES ('" + key + "' = '2')";
          assertRefused("CREATE TABLE u (id INT, v ARRAY<FLOAT>)" + clause, key, advice);
          assertRefused("ALTER TABLE t SET" + clause, key, advice);
        });

    otherWriter("t").run(table -> table.updateConfig(properties));
    vectors().write().format("lance").mode("overwrite").save(pathOf("t"));
    sql("INSERT INTO t SELECT * FROM t");
    sql("ALTER TABLE t UNSET TBLPROPERTIES ('v.lance.bss')");
    assertThat(rows("SELECT id FROM t")).containsExactly("[1]", "[1]");
  }

  @EverySpark
  @Test
  void theOptionsOfAWriteThatMakesATableAreItsProperties() throws Exception {
    write(SIZE, "2").saveAsTable("saved");
    vectors().writeTo("created").option(SIZE, "2").option("enable_stable_row_ids", "true").create();
    sql("CREATE TABLE replaced (id INT)");
    write(SIZE, "2")
        .option("lance.partition.columns", "id")
        .mode("overwrite")
        .saveAsTable("replaced");

    assertThat(List.of("saved", "created", "replaced"))
        .allSatisfy(table -> assertThat(storedType(table)).isEqualTo("FixedSizeList(2)"));
    assertThat(rows("SHOW TBLPROPERTIES created")).contains("[enable_stable_row_ids,true]");
    assertThat(rows("DESCRIBE replaced")).contains("[# Partition Information,,]");
    assertFails(
        () -> vectors().writeTo("saved").option("enable_stable_row_ids", "true").createOrReplace(),
        "fixed when a table is made");
  }

  @Test
  void anOverwriteOfOtherNumbersKeepsTheVector() {
    write(SIZE, "2").save(pathOf("t"));
    Consumer<Dataset<Row>> overwrite =
        rows -> rows.write().format("lance").mode("overwrite").save(pathOf("t"));

    overwrite.accept(sql("SELECT array(0.1D, 2D) AS v"));
    assertThat(storedType("t")).isEqualTo("FixedSizeList(2)");
    assertThat(rows("SELECT * FROM t")).containsExactly("[[0.1, 2.0]]");
    overwrite.accept(vectors().withMetadata("v", Metadata.fromJson("{\"comment\": \"new\"}")));
    assertThat(storedType("t")).isEqualTo("FixedSizeList(2)");
    assertFails(() -> overwrite.accept(sql("SELECT array(1.0, 2.0) AS v")), "can be a vector");
    overwrite.accept(sql("SELECT array('words') AS v"));
    assertThat(storedType("t")).isEqualTo("List");
  }
}
