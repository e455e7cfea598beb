package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.lance.spark.testing.Extensions;
import org.lance.spark.testing.StockSpark;

/** Executors are processes here, and the tables are on S3. */
class ClusterIT {
  @TempDir Path folder;

  @Test
  void lostAndSlowExecutorsLeaveEachRowOnceAndNoSecretInAnyLog() throws Exception {
    Path logs = Files.createDirectory(folder.resolve("logs"));
    String output;
    try (S3Server server = new S3Server(Files.createDirectory(folder.resolve("s3")))) {
      List<Object> options =
          StockSpark.installing(StockSpark.BUNDLE, Extensions.ALL, "s3a://tables/root");
      Map<String, Object> settings =
          new HashMap<>(
              Map.of(
                  "spark.eventLog.enabled", true,
                  "spark.eventLog.compress", false,
                  "spark.eventLog.dir", logs,
                  "spark.speculation", true,
                  "spark.speculation.quantile", 0.7,
                  "spark.speculation.efficiency.enabled", false,
                  "spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1"));
      S3Server.options(server.port())
          .forEach((key, value) -> settings.put("spark.sql.catalog.lance.storage." + key, value));
      settings.forEach((key, value) -> options.addAll(List.of("--conf", key + "=" + value)));

      output = new StockSpark(folder).submit(options, FaultyClusterJob.class, folder);
    }

    assertThat(output.lines().filter(line -> line.matches("[a-z]+: \\[.*")))
        .containsExactly(
            "write: [40000,40000,40000]",
            "merge: [60000,60000,60000]",
            "backfill: [60000]",
            "join: [2000,2000]",
            "speculation: [100000,100000,100000]");
    assertThat(folder.toFile().list())
        .contains("die-19000", "die-39000", "die-45000", "die-500", "stall-99999");
    String events = textIn(logs);
    String executors =
        textIn(folder.resolve("work-localhost")) + textIn(folder.resolve("work-127.0.0.1"));
    assertThat(
            Stream.of(
                    "\"Speculative\":true",
                    "ExecutorLostFailure",
                    "LanceNearestJoin",
                    "storage.secret_access_key")
                .filter(text -> !events.contains(text)))
        .as("missing from the event log")
        .isEmpty();
    assertThat(executors).contains("Finished task");
    assertThat((output + events + executors).lines().filter(line -> line.contains(S3Server.SECRET)))
        .isEmpty();
  }

  @Test
  void aSplitSelfJoinFetchesEachListOnceAndSurvivesALostExecutor() throws Exception {
    int rows = 300_000;
    String join =
        "SELECT count(*), sum(hash(a.id, %s)) FROM lance.t a JOIN lance.t b APPROX NEAREST 10 BY"
            + " DISTANCE vector_l2_distance(a.v, b.v)";
    try (S3Server server = new S3Server(Files.createDirectory(folder.resolve("s3")));
        Relay relay = new Relay(server.port())) {
      List<String> local =
          rowsOf(
              server.port(),
              "local",
              "CREATE TABLE lance.t TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '128') AS"
                  + " SELECT id, transform(sequence(1, 128), d -> float(hash(id % 700, d) / 1e9 +"
                  + " hash(id, d % 16) / 2e9)) AS v FROM range(0, "
                  + rows
                  + ", 1, 2)",
              "ALTER TABLE lance.t CREATE INDEX i USING ivf_flat (v)",
              join.formatted("b.id"));
      String expected = local.get(local.size() - 1);
      assertThat(expected).startsWith("row: [" + 10 * rows + ",");

      assertThat(rowsOf(relay.port(), "split", join.formatted("b.id"))).containsExactly(expected);
      double listBytes = rows * (128.0 * Float.BYTES + Long.BYTES);
      System.out.println(
          "Bytes of lists fetched, over their size: "
              + relay.bytesServed("auxiliary.idx") / listBytes);
      assertThat(relay.bytesServed("auxiliary.idx") / listBytes).isBetween(1.0, 1.1);

      assertThat(rowsOf(server.port(), "split", join.formatted("dies(b.id, 123456)")))
          .containsExactly(expected);
      assertThat(folder.resolve("die-123456")).exists();
    }
  }

  private List<String> rowsOf(int port, String distribution, String... statements)
      throws Exception {
    List<Object> options =
        StockSpark.installing(StockSpark.BUNDLE, Extensions.ALL, "s3a://tables/root");
    S3Server.options(port)
        .forEach(
            (key, value) ->
                options.addAll(
                    List.of("--conf", "spark.sql.catalog.lance.storage." + key + "=" + value)));
    options.addAll(
        List.of(
            "--conf",
            "spark.lance.knn.distribution=" + distribution,
            "--conf",
            "spark.lance.knn.nprobes=4"));
    Object[] arguments = Stream.concat(Stream.of(folder), Stream.of(statements)).toArray();
    return new StockSpark(folder)
        .submit(options, FaultyClusterJob.class, arguments)
        .lines()
        .filter(line -> line.startsWith("row: "))
        .toList();
  }

  private static String textIn(Path folder) throws IOException {
    StringBuilder text = new StringBuilder();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file :
          files
              .filter(path -> path.toFile().isFile() && !path.toString().endsWith(".jar"))
              .toList()) {
        text.append(Files.readString(file, StandardCharsets.ISO_8859_1));
      }
    }
    return text.toString();
  }
}
