package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.spark.cluster.ClusterJob;
import org.lance.spark.testing.Child;
import org.lance.spark.testing.Extensions;
import org.lance.spark.testing.StockSpark;

/**
 * {@code spark-submit --packages} with each module's coordinates, on a cluster of real processes.
 * {@code .ci/acceptance} has installed the modules in Maven's local repository.
 */
class PackagesIT {
  private static final String EXTENSION = "org.lance.spark.extensions.LanceSparkSessionExtensions";

  /** Like Spark's own settings, but with no remote repository after the local one. */
  private static final String IVY_SETTINGS =
      """
      <ivysettings>
        <settings defaultResolver="local-m2"/>
        <resolvers>
          <ibiblio name="local-m2" m2compatible="true" usepoms="true" root="%s"/>
        </resolvers>
      </ivysettings>
      """;

  @TempDir Path folder;

  private List<Object> options(String module, String extensions) throws IOException {
    Path settings =
        Files.writeString(
            folder.resolve("ivysettings.xml"),
            IVY_SETTINGS.formatted(Path.of(System.getProperty("lance.test.repository")).toUri()));
    return StockSpark.installing(
        List.of(
            "--packages",
                "dev.lancespark:" + module + ":" + System.getProperty("lance.test.version"),
            "--master", "local-cluster[1,2,1024]",
            "--conf", "spark.jars.ivySettings=" + settings,
            "--conf", "spark.jars.ivy=" + folder.resolve("ivy"),
            "--conf", "spark.task.maxFailures=1"),
        extensions,
        folder.resolve("tables"));
  }

  private void assertWorked(String output) {
    assertThat(output).contains(ClusterJob.PRINTED).doesNotContain("panicked");
    assertThat(folder.resolve("ivy/jars").toFile().list())
        .as("the jars that Spark has added to its own")
        .anyMatch(jar -> jar.contains("lance-core"))
        .noneMatch(
            jar -> jar.matches(".*(arrow-(vector|memory|format)|netty|jackson|slf4j|spark-sql).*"));
  }

  @ParameterizedTest
  @CsvSource({
    "3.5, lance-spark-3.5_2.12, 2.12",
    "4.0, lance-spark-4.0_2.13, 2.13",
    "4.1, lance-spark-4.0_2.13, 2.13"
  })
  void runsOnPySparksLauncher(String spark, String module, String scala) throws Exception {
    Path bin = Programs.home("pyspark-" + spark).resolve("bin");
    List<Object> command = new ArrayList<>(List.of(bin.resolve("spark-submit")));
    command.addAll(options(module, EXTENSION));
    command.addAll(
        List.of(
            "--class",
            ClusterJob.class.getName(),
            new StockSpark(folder).jarOf(ClusterJob.class),
            folder.resolve("tables")));
    Map<String, String> environment = new HashMap<>(Programs.environmentOf(bin));
    environment.put("SPARK_SCALA_VERSION", scala);
    assertWorked(new Child(folder, environment, command).finish());
  }

  @Test
  void runsOnTheNewestSpark() throws Exception {
    assertWorked(
        new StockSpark(folder)
            .submit(
                options("lance-spark-knn-4.2_2.13", Extensions.ALL),
                ClusterJob.class,
                folder.resolve("tables")));
  }
}
