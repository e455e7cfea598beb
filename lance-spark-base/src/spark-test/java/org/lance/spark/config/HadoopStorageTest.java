package org.lance.spark.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.lance.spark.testing.FaultyStore;
import org.lance.spark.testing.SparkSuite;

class HadoopStorageTest extends SparkSuite {
  private FaultyStore store;

  @BeforeEach
  void configureHadoopAlone() throws IOException {
    assumeThat(System.getenv()).doesNotContainKeys("AWS_ACCESS_KEY_ID", "AWS_PROFILE");
    assumeThat(Path.of(System.getProperty("user.home"), ".aws/credentials")).doesNotExist();
    store = new FaultyStore(folder);
    set("spark.sql.catalog.lance.root", FaultyStore.ROOT + "/root");
    set("fs.s3a.bucket.bucket.endpoint", store.options().get("endpoint").replace("http://", ""));
    set("fs.s3a.connection.ssl.enabled", false);
    set("fs.s3a.access.key", "test");
    set("fs.s3a.secret.key", "hadoops-secret");
    set(
        "fs.s3a.aws.credentials.provider",
        "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider, com.example.Vault");
  }

  @AfterEach
  void stopStore() {
    if (store != null) {
      store.close();
    }
  }

  @Test
  void hadoopsSettingsServeAndStaySecret() {
    spark.range(3).write().format("lance").save("s3a://bucket/root/t.lance");
    sql("ALTER TABLE t ADD COLUMN n INT DEFAULT 1");

    assertThat(rows("SELECT sum(n) FROM t")).containsExactly("[3]");
    assertThat(rows("EXPLAIN EXTENDED UPDATE t SET n = 2") + " " + rows("DESCRIBE EXTENDED t"))
        .doesNotContain("hadoops-secret", "Vault");
  }

  @Test
  void anEndpointOfAwsGivesItsRegion() {
    assumeThat(System.getenv()).doesNotContainKeys("AWS_REGION", "AWS_DEFAULT_REGION");
    set("fs.s3a.bucket.bucket.endpoint", "s3.eu-west-1.amazonaws.com");

    assertThat(HadoopStorage.fill(TablePaths.resolve("s3a://bucket/t", Map.of())).options())
        .containsEntry("aws_region", "eu-west-1");
  }

  @Test
  void ourOwnOptionsWinWhole() {
    Map<String, String> own = Map.of("endpoint", "http://127.0.0.1:1");

    assertThat(HadoopStorage.fill(TablePaths.resolve("s3a://bucket/t", own)).options())
        .isEqualTo(own);
  }

  @Test
  void aProviderThatLanceLacksIsNamedWhenAccessFails() {
    store.expireCredentials();

    assertFails(() -> spark.read().format("lance").load("s3a://bucket/t"), "com.example.Vault");
  }
}
