package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.spark.testing.Child;
import org.lance.spark.testing.StockSpark;

/** Python jobs under the spark-submit of released PySparks. */
class PySparkIT {
  private static final Path PROJECT = Path.of("..").toAbsolutePath().normalize();

  @TempDir Path folder;

  private static Path bundle(String module) throws IOException {
    try (Stream<Path> files = Files.list(PROJECT.resolve(module).resolve("target"))) {
      return files
          .filter(file -> file.toString().endsWith("-bundle.jar"))
          .findFirst()
          .orElseThrow();
    }
  }

  private String submit(String spark, String module, String extensions, Object... job)
      throws Exception {
    Path bin = Programs.home("pyspark-" + spark).resolve("bin");
    List<Object> command =
        new ArrayList<>(List.of(bin.resolve("spark-submit"), "--master", "local[2]"));
    command.addAll(StockSpark.installing(bundle(module), extensions, folder));
    command.addAll(List.of(job));
    return new Child(
            folder,
            Map.of(
                "PATH",
                bin + File.pathSeparator + System.getenv("PATH"),
                "JAVA_HOME",
                Child.JAVA_HOME.toString()),
            command)
        .finish();
  }

  @ParameterizedTest
  @CsvSource({
    "3.5, lance-spark-3.5_2.12",
    "4.0, lance-spark-4.0_2.13",
    "4.1, lance-spark-4.0_2.13"
  })
  void runsTheExamplesOfTheDocs(String spark, String module) throws Exception {
    assertThat(
            submit(
                spark,
                module,
                "org.lance.spark.extensions.LanceSparkSessionExtensions",
                Programs.script("docs_job.py"),
                folder,
                PROJECT.resolve("README.md"),
                PROJECT.resolve("docs/tables.md"),
                PROJECT.resolve("docs/nearest-join.md")))
        .contains("emea|2025|", "recall 1.0", "| title-7| 0.25|");
  }

  @ParameterizedTest
  @CsvSource({
    "3.5, lance-spark-4.0_2.13, lance-spark-3.5_2.12",
    "3.5, lance-spark-knn-4.2_2.13, lance-spark-3.5_2.12",
    "4.0, lance-spark-3.5_2.12, lance-spark-4.0_2.13",
    "4.1, lance-spark-knn-4.2_2.13, lance-spark-4.0_2.13"
  })
  void theWrongBundleNamesTheRightOne(String spark, String given, String right) throws Exception {
    String output = submit(spark, given, "", Programs.script("read_job.py"));
    assertThat(output).contains("parquet works: True");
    assertThat(output.lines().filter(line -> line.startsWith("refused:")))
        .hasSize(4)
        .allMatch(
            line -> line.contains("needs the bundle of " + right + ", not of " + given + "."));
  }
}
