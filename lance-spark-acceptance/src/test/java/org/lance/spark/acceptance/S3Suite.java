package org.lance.spark.acceptance;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.lance.spark.testing.SparkSuite;

/** Puts each test's catalog in an S3 bucket, behind a relay. */
abstract class S3Suite extends SparkSuite {
  static S3Server server;

  Relay relay;
  String root;

  @BeforeAll
  static void startServer(@TempDir Path data) throws Exception {
    server = new S3Server(data);
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  @BeforeEach
  void moveCatalog() throws IOException {
    relay = new Relay(server.port());
    root = "s3a://tables/" + UUID.randomUUID();
    catalog().forEach(this::set);
  }

  @AfterEach
  void closeRelay() throws IOException {
    relay.close();
  }

  Map<String, String> catalog() {
    Map<String, String> settings = new HashMap<>(Map.of("spark.sql.catalog.lance.root", root));
    S3Server.options(relay.port())
        .forEach((key, value) -> settings.put("spark.sql.catalog.lance.storage." + key, value));
    return settings;
  }
}
