package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.lance.spark.cluster.ClusterJob;
import org.lance.spark.testing.Extensions;
import org.lance.spark.testing.StockSpark;

class Java25IT {
  @Test
  void theBundleRunsOnACluster(@TempDir Path folder) throws Exception {
    Path tables = folder.resolve("tables");
    List<Object> options = StockSpark.installing(StockSpark.BUNDLE, Extensions.ALL, tables);
    options.addAll(List.of("--master", "local-cluster[1,2,1024]"));

    String output =
        new StockSpark(folder, Programs.home("java-25").resolve("lib/jvm"))
            .submit(options, ClusterJob.class, tables);

    assertThat(output)
        .contains(
            "Java version 25", "sql join: [4950] true", "after changes: [1990,4]", "executor: 0");
  }
}
