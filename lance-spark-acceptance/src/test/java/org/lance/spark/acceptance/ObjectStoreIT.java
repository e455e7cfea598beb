package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.Trigger;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.Vectors;

/** The features on S3. The upper bounds catch a change that makes more requests. */
class ObjectStoreIT extends S3Suite {
  private List<String> counted(String work, Runnable action) {
    List<String> requests = relay.requestsOf(action);
    System.out.println("S3 requests of " + work + ": " + requests.size());
    assertThat(requests).as("requests that the relay saw of %s", work).isNotEmpty();
    return requests;
  }

  @Test
  void aPathTakesItsCredentialsFromOptions() {
    Map<String, String> options = S3Server.options(relay.port());
    for (String mode : List.of("error", "append", "ignore")) {
      spark.range(100).write().format("lance").options(options).mode(mode).save(root + "/t.lance");
    }
    assertThat(Results.rows(spark.read().format("lance").options(options).load(root + "/t.lance")))
        .hasSize(200)
        .isEqualTo(rows("SELECT * FROM t"));
  }

  @Test
  void aSlicedScan() {
    tableAndView(
        "t", "'lance.zonemap.columns' = 'id'", "SELECT id, hash(id) AS h FROM range(400000)");
    String query = "SELECT h FROM $t WHERE id BETWEEN 200000 AND 200400";
    Runnable planning = () -> sql(query.replace("$t", "t")).queryExecution().executedPlan();

    assertThat(counted("planning", planning)).hasSizeLessThanOrEqualTo(8);
    assertThat(counted("a sliced scan, planning included", () -> rows(query.replace("$t", "t"))))
        .hasSizeLessThanOrEqualTo(13);

    Dataset<Row> sliced = assertAsSpark("t", query);
    assertThat(Results.plannedRows(sliced)).isEqualTo(8192);
    assertThat(Results.bytesRead(sliced))
        .isPositive()
        .isLessThan(Results.bytesRead(assertAsSpark("t", "SELECT max(id), max(h) FROM $t")) / 10);
    Runnable append = () -> sql("INSERT INTO t VALUES (1, 1)");
    assertThat(counted("an append", append)).hasSizeLessThanOrEqualTo(26);
    Caches.invalidate(TableLocation.ofLanceUri(root + "/t.lance", Map.of()).tableId());
    assertThat(counted("an append with nothing cached", append)).hasSizeLessThanOrEqualTo(29);
  }

  @Test
  void aPartitionedJoin() {
    set("spark.sql.autoBroadcastJoinThreshold", -1);
    tableAndView(
        "t",
        "'lance.partition.columns' = 'region,year'",
        "SELECT concat('r', id % 3) AS region, id % 2 AS year, id FROM range(60)");
    String query = "SELECT a.id, b.id FROM $t a JOIN $t b USING (region, year)";

    assertThat(Results.exchanges(assertAsSpark("t", query))).isZero();
    assertThat(counted("a join of 6 partitions", () -> rows(query.replace("$t", "t"))))
        .hasSizeLessThanOrEqualTo(43);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ivf_flat", "ivf_pq"})
  void aBatchedNearestJoin(String method) {
    set("spark.lance.knn.indexedNearestByJoin.enabled", true);
    set("spark.lance.knn.strategy", "batched");
    Vectors docs = Vectors.clustered(4000, 32, 1);
    Vectors queries = Vectors.clustered(200, 32, 2);
    docs.frame(spark).createOrReplaceTempView("source");
    queries.frame(spark).createOrReplaceTempView("q");
    tableAndView("docs", "'v.arrow.fixed-size-list.size' = '32'", "SELECT * FROM source");
    sql("ALTER TABLE docs CREATE INDEX i USING %s (v)", method);
    String query =
        "SELECT q.id, d.id FROM q JOIN docs d APPROX NEAREST 10 BY DISTANCE"
            + " vector_l2_distance(q.v, d.v)";

    List<String> cold = counted("a NEAREST join on " + method, () -> rows(query));
    List<String> warm = counted("the same join again", () -> rows(query));

    assertThat(cold).hasSizeLessThanOrEqualTo(40);
    assertThat(warm).noneMatch(request -> request.contains("auxiliary.idx"));
    assertThat(Results.plan(sql(query))).contains("strategy: batched");
    assertThat(docs.recall(sql(query).collectAsList(), queries, "l2", 10, id -> true))
        .isGreaterThan(0.95);
  }

  @Test
  void rowChangesAndMaintenance() {
    sql("CREATE NAMESPACE db");
    sql("CREATE TABLE db.t PARTITIONED BY (k) AS SELECT id, id % 2 AS k FROM range(100)");
    sql("ALTER TABLE db.t CREATE INDEX b USING btree (id)");
    sql("ALTER TABLE db.t CREATE TAG first");
    sql("DELETE FROM db.t WHERE id < 10");
    sql(
        "MERGE INTO db.t t USING (SELECT * FROM range(90, 110)) n ON t.id = n.id WHEN MATCHED THEN"
            + " UPDATE SET k = 0 WHEN NOT MATCHED THEN INSERT (id, k) VALUES (n.id, 1)");
    sql("ALTER TABLE db.t ADD COLUMN s STRING");
    sql("ALTER TABLE db.t OPTIMIZE INDEX b");
    sql("OPTIMIZE db.t");
    assertThat(sql("VACUUM db.t RETAIN 0 HOURS").first().getLong(0)).isPositive();

    assertThat(rows("SELECT count(*), sum(k), count(s), count(DISTINCT _fragid) FROM db.t"))
        .containsExactly("[100,50,0,2]");
    sql("RESTORE TABLE db.t TO VERSION AS OF 'first'");
    assertThat(rows("SELECT * FROM db.t WHERE id = 3")).containsExactly("[3,1]");
    sql("DROP NAMESPACE db CASCADE");
    assertThat(rows("SHOW NAMESPACES")).isEmpty();
  }

  @Test
  void aBackfillAndAStreamOnABranch() throws Exception {
    sql("CREATE TABLE t AS SELECT id FROM range(100)");
    assertThat(counted("a new branch", () -> sql("ALTER TABLE t CREATE BRANCH dev")))
        .noneMatch(request -> request.contains("/data/"));

    spark
        .readStream()
        .table("t")
        .writeStream()
        .trigger(Trigger.AvailableNow())
        .option("checkpointLocation", folder.toString())
        .toTable("t.branch_dev")
        .awaitTermination();
    sql("CREATE TEMP VIEW n AS SELECT _rowaddr, id AS x FROM t.branch_dev");
    sql("ALTER TABLE t.branch_dev ADD COLUMNS x FROM n");
    sql("INSERT OVERWRITE t VALUES (1)");
    sql("VACUUM t RETAIN 0 HOURS");

    assertThat(rows("SELECT count(*), count_if(x = id) FROM t.branch_dev"))
        .containsExactly("[200,200]");
    sql("ALTER TABLE t DROP BRANCH dev");
    assertThat(rows("SELECT * FROM t")).containsExactly("[1]");
  }

  @Test
  void aRecreatedTableIsNotServedFromACache() {
    for (int rows : List.of(5, 7)) {
      sql("CREATE TABLE t PARTITIONED BY (k) AS SELECT id, %s AS k FROM range(%1$s)", rows);
      assertThat(rows("SELECT id FROM t WHERE k = %s", rows)).hasSize(rows);
      sql("DROP TABLE t");
    }
  }

  @Test
  void aWrongSecretDoesNotAppearInTheError() {
    Map<String, String> options = new HashMap<>(S3Server.options(relay.port()));
    options.put("secret_access_key", "mistyped-secret");
    Throwable failure =
        catchThrowable(() -> spark.read().format("lance").options(options).load(root + "/t.lance"));
    assertThat(failure).hasMessageContainingAll("t.lance", "403");
    assertThat(Throwables.getStackTrace(failure)).doesNotContain("mistyped-secret");
  }

  @Test
  void aTextSearchOfIndexedAndNewRows() {
    set("spark.lance.index.minRowsPerTask", 1000);
    String rows = "SELECT id, concat('word w', id %% 1000) AS body FROM range(%d, %d, 1, 2)";
    sql("CREATE TABLE t AS " + rows, 0, 3000);
    sql("ALTER TABLE t CREATE INDEX i USING fts (body) WITH (with_position = true)");
    sql("INSERT INTO t " + rows, 3000, 4000);
    List<String> expected = List.of("[1007]", "[2007]", "[3007]", "[7]");
    assertThat(rows("SELECT id FROM t WHERE lance_match_phrase(body, 'word w7')"))
        .isEqualTo(expected);
    List<String> scored = rows("SELECT id, _score FROM SEARCH('t', 'w7')");
    sql("ALTER TABLE t OPTIMIZE INDEX i");
    assertThat(scored).hasSize(4).isEqualTo(rows("SELECT id, _score FROM SEARCH('t', 'w7')"));
  }
}
