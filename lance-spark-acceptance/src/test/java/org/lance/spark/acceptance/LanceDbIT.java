package org.lance.spark.acceptance;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.spark.acceptance.ItemModel.Item;
import org.lance.spark.testing.Child;
import org.lance.spark.testing.SparkSuite;

/**
 * Spark and LanceDB, whose Lance is six major versions newer, change one table in turn. After each
 * change both must read the rows of a plain model, through every index. For a long run, pass {@code
 * -Dlance.test.histories=100}.
 */
class LanceDbIT extends SparkSuite {
  private static final List<String> VECTOR_INDEXES =
      List.of("ivf_flat", "ivf_pq", "ivf_sq", "ivf_rq", "ivf_hnsw_sq", "ivf_hnsw_pq");
  private static final List<String> KINDS =
      List.of("append", "update", "merge", "delete", "index", "compact");
  private static final int LISTS = 4;
  private static final int QUERIES = 20;
  private static final ObjectMapper JSON = new ObjectMapper();

  /** The rows of each filter, and the nearest ids of each query vector. */
  record Reading(List<List<String>> filtered, List<List<Integer>> nearest) {}

  private final List<String> history = new ArrayList<>();
  private Random random = new Random(0);
  private ItemModel model = new ItemModel(random);
  private String vectorIndex = "";

  static IntStream seeds() {
    return IntStream.range(
        0, Integer.getInteger("lance.test.histories", 2 * VECTOR_INDEXES.size()));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void bothReadTheModelsRowsAfterEveryChange(int seed) throws Exception {
    set("spark.lance.knn.indexedNearestByJoin.enabled", true);
    set("spark.lance.knn.nprobes", LISTS);
    set("spark.sql.adaptive.enabled", false);
    random = new Random(new SplittableRandom(seed).nextLong());
    model = new ItemModel(random);
    vectorIndex = VECTOR_INDEXES.get(seed / 2 % VECTOR_INDEXES.size());
    createTable(seed % 2 == 1);

    List<String> ours = shuffledKinds("backfill", "stream");
    List<String> theirs = shuffledKinds("index", "compact");
    run("ALTER TABLE t CREATE BRANCH first");
    List<String> first = rows("SELECT id, cat, n FROM t");
    for (int turn = 0; turn < ours.size(); turn++) {
      checkBoth(theirChange(theirs.get(turn)));
      makeOurChange(ours.get(turn));
      checkBoth(Map.of("kind", "read"));
    }
    run("VACUUM t RETAIN 0 HOURS");
    assertThat(rows("SELECT id, cat, n FROM t.branch_first")).as("%s", history).isEqualTo(first);
  }

  private void createTable(boolean stableRowIds) {
    run(
        "CREATE TABLE t ("
            + ItemModel.COLUMNS
            + ") TBLPROPERTIES"
            + " ('v.arrow.fixed-size-list.size' = '%d', 'enable_stable_row_ids' = '%s')",
        ItemModel.DIMENSION,
        stableRowIds);
    run("INSERT INTO t SELECT * FROM " + viewOf(model.put(IntStream.range(0, 5000))));
    run("ALTER TABLE t CREATE INDEX by_cat USING bitmap (cat)");
    run("ALTER TABLE t CREATE INDEX by_n USING btree (n)");
    run("ALTER TABLE t CREATE INDEX by_z USING zonemap (z) WITH (rows_per_zone = 256)");
    run("ALTER TABLE t CREATE INDEX by_body USING fts (body) WITH (with_position = true)");
    run("ALTER TABLE t CREATE INDEX by_tags USING label_list (tags)");
    run("ALTER TABLE t CREATE INDEX by_name USING ngram (name)");
    // With stable row ids it would keep OPTIMIZE from doing anything.
    if (!stableRowIds) {
      run(
          "ALTER TABLE t CREATE INDEX by_code USING bloomfilter (code) WITH (number_of_items ="
              + " 256)");
    }
    createVectorIndex();
  }

  private void createVectorIndex() {
    run(
        "ALTER TABLE t CREATE INDEX by_v USING %s (v) WITH (num_partitions = %d)",
        vectorIndex, LISTS);
  }

  /** Every kind once, those that touch the indexes twice, and some more. */
  private List<String> shuffledKinds(String... more) {
    List<String> kinds = new ArrayList<>(KINDS);
    kinds.addAll(List.of("index", "compact"));
    kinds.addAll(List.of(more));
    Collections.shuffle(kinds, random);
    return kinds;
  }

  private Map<String, Object> theirChange(String kind) {
    Map<String, Object> change = new HashMap<>(Map.of("kind", kind));
    switch (kind) {
      case "append" -> change.put("rows", model.append());
      case "merge" -> change.put("rows", model.merge());
      case "delete" -> change.put("where", model.delete());
      case "update" -> {
        int value = model.anyId();
        change.put("where", model.update(value));
        Map<String, Object> values = new Item(0, "new", value, value, List.of()).derived();
        values.putAll(Map.of("cat", "new", "n", value, "z", value));
        change.put("values", values);
      }
      case "index" -> change.putAll(theirIndex());
      default -> {}
    }
    history.add(
        "LanceDB: " + kind + " " + change.getOrDefault("where", change.getOrDefault("method", "")));
    return change;
  }

  /** LanceDB builds no zonemap, ngram index, Bloom filter or IVF_SQ index. */
  private Map<String, Object> theirIndex() {
    List<List<String>> choices =
        List.of(
            List.of("v", vectorIndex),
            List.of("cat", "bitmap"),
            List.of("n", "btree"),
            List.of("body", "fts"),
            List.of("tags", "label_list"));
    List<String> index =
        choices.get(random.nextInt(vectorIndex.equals("ivf_sq") ? 1 : 0, choices.size()));
    return Map.of(
        "name",
        "by_" + index.get(0),
        "column",
        index.get(0),
        "method",
        index.get(1),
        "lists",
        LISTS);
  }

  private void makeOurChange(String kind) throws Exception {
    switch (kind) {
      case "backfill" -> {
        String items =
            viewOf(model.put(model.items().mapToInt(Item::id).filter(id -> id % 9 == 0)));
        sql(
            "CREATE OR REPLACE TEMP VIEW filling AS SELECT t._rowaddr, s.* FROM t JOIN %s s ON t.id"
                + " = s.id",
            items);
        run("ALTER TABLE t UPDATE COLUMNS cat, n, z, v, body, tags, name, code FROM filling");
      }
      case "stream" -> {
        run("CREATE TABLE arriving AS SELECT * FROM " + viewOf(model.append()));
        spark
            .readStream()
            .table("arriving")
            .writeStream()
            .trigger(Trigger.AvailableNow())
            .option("checkpointLocation", folder.resolve("checkpoint").toString())
            .toTable("t")
            .awaitTermination();
      }
      case "append" -> run("INSERT INTO t SELECT * FROM " + viewOf(model.append()));
      case "merge" ->
          run(
              "MERGE INTO t USING %s s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT"
                  + " MATCHED THEN INSERT *",
              viewOf(model.merge()));
      case "delete" -> run("DELETE FROM t WHERE " + model.delete());
      case "update" -> {
        int value = model.anyId();
        Map<String, Object> derived = new Item(0, "new", value, value, List.of()).derived();
        run(
            "UPDATE t SET cat = 'new', n = %d, z = %1$d, body = '%s', tags = array('t%d', 'all'),"
                + " name = '%s', code = %s WHERE %s",
            value,
            derived.get("body"),
            value % 20,
            derived.get("name"),
            derived.get("code"),
            model.update(value));
      }
      case "index" ->
          sql("SHOW INDEXES FROM t")
              .collectAsList()
              .forEach(index -> optimizeIndex(index.getString(0)));
      default -> run("OPTIMIZE t");
    }
  }

  private void optimizeIndex(String name) {
    try {
      run("ALTER TABLE t OPTIMIZE INDEX " + name);
    } catch (UnsupportedOperationException refusal) {
      assertThat(name + " " + vectorIndex)
          .as("%s after %s", refusal, history)
          .isEqualTo("by_v ivf_rq");
      createVectorIndex();
    }
  }

  /** Lets LanceDB make a change, and then compares what each side reads with the model. */
  private void checkBoth(Map<String, Object> change) throws Exception {
    int from = model.anyId();
    Map<String, Predicate<Item>> filters = new LinkedHashMap<>();
    filters.put("true", item -> true);
    filters.put("cat = 'c1'", item -> item.cat().equals("c1"));
    filters.put("cat = 'new'", item -> item.cat().equals("new"));
    filters.put("n < " + from, item -> item.n() < from);
    filters.put(
        "z >= " + from + " AND z < " + (from + 900),
        item -> item.z() >= from && item.z() < from + 900);
    filters.put("lance_match(body, 'w7')", item -> item.n() % 50 == 7);
    filters.put("lance_match_phrase(body, 'w8 x1')", item -> item.n() % 350 == 8);
    filters.put("array_contains(tags, 't3')", item -> item.n() % 20 == 3);
    filters.put("contains(name, 'me12')", item -> Integer.toString(item.n()).startsWith("12"));
    filters.put("code = 77", item -> item.n() % 500 == 77);
    List<Item> queries = model.sample(QUERIES);

    Map<String, Reading> readings = new LinkedHashMap<>();
    readings.put("LanceDB", lanceDb(change, filters.keySet(), queries));
    readings.put("Spark, batched", spark("batched", filters.keySet(), queries));
    readings.put("Spark, probe", spark("probe", filters.keySet(), queries));
    assertThat(rows("SELECT id FROM SEARCH('t', 'w7', 10000)"))
        .as("SEARCH after %s", history)
        .isEqualTo(rows("SELECT id FROM t WHERE n % 50 = 7"));
    readings.forEach(
        (reader, reading) -> compare(reader + " after " + history, reading, filters, queries));
  }

  private void compare(
      String what, Reading reading, Map<String, Predicate<Item>> filters, List<Item> queries) {
    Iterator<List<String>> results = reading.filtered.iterator();
    filters.forEach(
        (filter, test) -> {
          List<String> expected = model.items().filter(test).map(Item::text).sorted().toList();
          List<String> read = results.next();
          assertThat(read.size()).as("%s: %s", filter, what).isEqualTo(expected.size());
          assertThat(read).as("%s: %s", filter, what).isEqualTo(expected);
        });
    assertThat(reading.nearest)
        .as(what)
        .allSatisfy(ids -> assertThat(ids).hasSize(3).doesNotHaveDuplicates().allMatch(model::has));
    assertThat(
            IntStream.range(0, QUERIES)
                .filter(i -> reading.nearest.get(i).contains(queries.get(i).id()))
                .count())
        .as("vectors that find themselves: %s", what)
        .isGreaterThanOrEqualTo(QUERIES - 2);
  }

  private Reading lanceDb(Map<String, Object> change, Set<String> filters, List<Item> queries)
      throws Exception {
    File request = folder.resolve("request.json").toFile();
    File answer = folder.resolve("answer.json").toFile();
    JSON.writeValue(
        request,
        Map.of(
            "change",
            change,
            "filters",
            filters,
            "queries",
            queries.stream().map(Item::v).toList(),
            "lists",
            LISTS));
    Path node = Programs.home("lancedb");
    new Child(
            folder,
            Map.of("NODE_PATH", node.resolve("node_modules").toString()),
            List.of(
                node.resolve("bin/node"), Programs.script("lancedb_client.js"), request, answer))
        .finish();
    return JSON.readValue(answer, Reading.class);
  }

  private Reading spark(String strategy, Set<String> filters, List<Item> queries) {
    set("spark.lance.knn.strategy", strategy);
    Map<Integer, List<Integer>> nearest =
        sql(
                "SELECT q.id, d.id FROM %s q JOIN t d APPROX NEAREST 3 BY DISTANCE"
                    + " vector_l2_distance(q.v, d.v)",
                viewOf(queries.stream().distinct().toList()))
            .collectAsList()
            .stream()
            .collect(
                groupingBy(
                    row -> row.getInt(0),
                    Collectors.mapping(row -> row.getInt(1), Collectors.toList())));
    return new Reading(
        filters.stream()
            .map(filter -> rows("SELECT id, cat, n, z, int(v[0]) FROM t WHERE " + filter))
            .toList(),
        queries.stream().map(query -> nearest.getOrDefault(query.id(), List.of())).toList());
  }

  private String viewOf(List<Item> items) {
    spark
        .createDataFrame(
            items.stream().map(Item::toRow).toList(), StructType.fromDDL(ItemModel.COLUMNS))
        .createOrReplaceTempView("items");
    return "items";
  }

  private void run(String statement, Object... arguments) {
    history.add(
        "Spark: "
            + statement
                .formatted(arguments)
                .replaceFirst("(ALTER TABLE t | ?(TBLPROP|SELECT|USING items).*)", ""));
    sql(statement, arguments);
  }
}
