package org.lance.spark.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.lance.namespace.errors.ErrorCode;
import org.lance.spark.catalog.CatalogServer.Answer;
import org.lance.spark.testing.FaultyStore;
import org.lance.spark.testing.SparkSuite;

class RestCatalogTest extends SparkSuite {
  /** Static, so that a task can reach it. */
  private static FaultyStore store;

  private CatalogServer server;

  @BeforeEach
  void startServers() throws IOException {
    store = new FaultyStore(folder);
    server = new CatalogServer(FaultyStore.ROOT);
    set("spark.sql.catalog.lance.impl", "rest");
    set("spark.sql.catalog.lance.uri", server.uri());
    store.options().forEach((key, value) -> set("spark.sql.catalog.lance.storage." + key, value));
  }

  @AfterEach
  void stopServers() {
    server.close();
    store.close();
  }

  @Test
  void aCatalogOfFixedDepthWorks() {
    sql("CREATE TABLE db.t AS SELECT 1 AS id");
    assertThat(rows("SELECT * FROM db.t")).containsExactly("[1]");
    assertThat(rows("SHOW NAMESPACES IN db")).isEmpty();
    assertRefused("SELECT * FROM t", "TABLE_OR_VIEW_NOT_FOUND");
    sql("DROP NAMESPACE db CASCADE");
    assertThat(server.requests).contains("table/db$t/drop", "namespace/db/drop");
  }

  @Test
  void aTableIsRenamed() {
    sql("CREATE TABLE db.t AS SELECT 1 AS id");

    sql("ALTER TABLE db.t RENAME TO u");
    sql("ALTER TABLE lance.db.u RENAME TO lance.db.v");

    assertThat(rows("SHOW TABLES IN db")).containsExactly("[db,v,false]");
    assertThat(rows("SELECT * FROM db.v")).containsExactly("[1]");
  }

  @Test
  void aBusyServerIsAskedAgain() {
    Map<String, Answer> once =
        new ConcurrentHashMap<>(
            Map.of(
                "table/db$t/describe", new Answer(503, "from a gateway"),
                "table/db$t/declare", Answer.error(503, ErrorCode.SERVICE_UNAVAILABLE, "later"),
                "namespace/db/table/list", Answer.error(429, ErrorCode.THROTTLING, "slower")));
    server.interception = request -> Optional.ofNullable(once.remove(request));
    sql("CREATE TABLE db.t AS SELECT 1 AS id");
    assertThat(rows("SHOW TABLES IN db")).containsExactly("[db,t,false]");
    assertThat(once).isEmpty();
  }

  @Test
  void anyOtherFailureIsReportedAtOnceWithoutTheHeaders() {
    set("spark.sql.catalog.lance.headers.Authorization", "Bearer open-sesame");
    server.interception = request -> Optional.of(new Answer(500, "cannot check open-sesame"));
    assertThatThrownBy(() -> rows("SHOW TABLES"))
        .hasMessageContaining("cannot check (redacted)")
        .hasNoCause();
    assertThat(server.requests).hasSize(1);
  }

  private void vendCredentialsThatAreAlwaysDue() {
    store.expireCredentials();
    server.credentials =
        () -> {
          Map<String, String> vended = new HashMap<>(store.options());
          vended.put("expires_at_millis", Long.toString(System.currentTimeMillis()));
          return vended;
        };
  }

  @Test
  void credentialsThatExpireDuringMaintenanceAreRenewed() {
    vendCredentialsThatAreAlwaysDue();
    set("spark.lance.index.minRowsPerTask", 1);
    sql("CREATE TABLE db.t AS SELECT id FROM range(0, 4, 1, 2)");
    for (String statement :
        List.of(
            "OPTIMIZE db.t",
            "INSERT INTO db.t VALUES (4)",
            "ALTER TABLE db.t CREATE INDEX i USING zonemap (id)")) {
      AtomicBoolean once = new AtomicBoolean(true);
      store.decide(
          request -> {
            if (request.matches("PUT t.lance/(data|_indices)/.*") && once.getAndSet(false)) {
              store.expireCredentials();
            }
            return FaultyStore.Fate.PASS;
          });
      sql(statement);
    }
    assertThat(otherWriter("t").fragmentCount()).isEqualTo(2);
  }

  @Test
  void credentialsThatExpireDuringAJobAreRenewed() {
    vendCredentialsThatAreAlwaysDue();
    UDF0<Integer> expire =
        () -> {
          store.expireCredentials();
          return 1;
        };
    spark.udf().register("expire", expire, DataTypes.IntegerType);

    sql(
        "CREATE TABLE db.t TBLPROPERTIES ('lance.zonemap.columns' = 'id') AS SELECT expire() AS"
            + " id");
    sql("INSERT INTO db.t SELECT expire() + 1");
    sql("DELETE FROM db.t WHERE id = (SELECT expire())");

    assertThat(rows("SELECT * FROM db.t WHERE id > (SELECT expire())")).containsExactly("[2]");
  }

  @Test
  void aServerThatKeepsPropertiesKnowsALocation() throws IOException {
    spark.range(1).write().format("lance").save(pathOf("mine"));
    sql("CREATE TABLE db.t LOCATION '%s'", pathOf("mine"));
    assertThat(otherWriter("mine").version()).isEqualTo(1);
    FileUtils.deleteDirectory(folder.resolve("mine.lance").toFile());
    sql("DROP TABLE db.t");
    assertThat(server.requests).contains("table/db$t/deregister").doesNotContain("table/db$t/drop");
  }

  @Test
  void aServerThatKeepsNoPropertiesIsNeverAskedToDeleteALocation() throws IOException {
    server.keepsProperties = false;
    for (String name : Set.of("whole", "lost")) {
      spark.range(1).write().format("lance").save(pathOf(name));
      sql("CREATE TABLE db.%s LOCATION '%s'", name, pathOf(name));
    }
    FileUtils.deleteDirectory(folder.resolve("lost.lance/_versions").toFile());
    sql("DROP TABLE db.whole");
    sql("DROP TABLE db.lost");
    assertThat(rows("SHOW TABLES IN db")).isEmpty();
    assertThat(server.requests).noneMatch(request -> request.endsWith("/drop"));
  }
}
