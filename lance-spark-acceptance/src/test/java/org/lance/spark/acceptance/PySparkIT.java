package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.assertj.core.api.Assumptions.assumeThat;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.spark.testing.Child;
import org.lance.spark.testing.StockSpark;

/** Python jobs on released PySparks. */
class PySparkIT {
  private static final Path PROJECT = Path.of("..").toAbsolutePath().normalize();
  private static final Path QUICK_START = PROJECT.resolve("docs/quick-start.md");

  private static final Path PACKAGE = PROJECT.resolve("lance-spark-python");

  @TempDir Path folder;
  private final Map<String, String> environment =
      new HashMap<>(Map.of("PYTHONDONTWRITEBYTECODE", "1"));

  private static Path bundle(String module) throws IOException {
    try (Stream<Path> files = Files.list(PROJECT.resolve(module).resolve("target"))) {
      return files
          .filter(file -> file.toString().endsWith("-bundle.jar"))
          .findFirst()
          .orElseThrow();
    }
  }

  /** Runs a program of a PySpark installation, which finds the bundle and the installed package. */
  private String run(String spark, String module, String program, List<?> arguments)
      throws Exception {
    Path bin = Programs.home("pyspark-" + spark).resolve("bin");
    List<Object> command = new ArrayList<>(List.of(bin.resolve(program)));
    command.addAll(arguments);
    environment.putAll(Programs.environmentOf(bin));
    environment.put("LANCE_SPARK_JAR", bundle(module).toString());
    environment.put("PYTHONPATH", folder.resolve("installed").toString());
    return new Child(folder, environment, command).finish();
  }

  /** Installs the package outside the project, from a copy of it: as a wheel, or by a git URL. */
  private void install(String spark, String source) throws Exception {
    Path copy = folder.resolve("repository");
    FileUtils.copyDirectory(
        PACKAGE.toFile(),
        copy.resolve(PACKAGE.getFileName()).toFile(),
        file -> !file.getName().equals("target"));
    String pip =
        "python -m pip -q --disable-pip-version-check %s --no-index --no-build-isolation"
            + " --no-cache-dir ";
    String script =
        source.equals("wheel")
            ? pip.formatted("wheel")
                + "-w wheels repository/lance-spark-python; "
                + pip.formatted("install")
                + "--target installed wheels/*.whl"
            : "(cd repository; git init -q; git add .; git -c user.name=test -c"
                + " user.email=test@localhost commit -qm all); "
                + pip.formatted("install")
                + "--target installed git+file://$PWD/repository#subdirectory=lance-spark-python";
    new Child(
            folder,
            Programs.environmentOf(Programs.home("pyspark-" + spark).resolve("bin")),
            List.of("bash", "-ec", script))
        .finish();
    assertThat(folder.resolve("installed/lance_spark/py.typed")).exists();
  }

  private String submit(String spark, String module, String extensions, List<Path> job)
      throws Exception {
    List<Object> arguments = new ArrayList<>(List.of("--master", "local[2]"));
    arguments.addAll(
        StockSpark.installing(bundle(module), extensions, folder.resolve("target/tables")));
    arguments.addAll(job);
    return run(spark, module, "spark-submit", arguments);
  }

  private static List<Path> otherPagesWithPython() throws IOException {
    try (Stream<Path> docs = Files.list(PROJECT.resolve("docs"))) {
      return Stream.concat(Stream.of(PROJECT.resolve("README.md")), docs.sorted())
          .filter(page -> page.toString().endsWith(".md") && !page.equals(QUICK_START))
          .filter(page -> contentOf(page.toFile(), StandardCharsets.UTF_8).contains("```python"))
          .toList();
    }
  }

  /** The quick start runs in plain Python. The other pages then use its catalog and its table. */
  @ParameterizedTest
  @CsvSource({
    "3.5, lance-spark-3.5_2.12, wheel",
    "4.0, lance-spark-4.0_2.13, wheel",
    "4.1, lance-spark-4.0_2.13, git"
  })
  void runsTheExamplesOfTheDocs(String spark, String module, String source) throws Exception {
    install(spark, source);
    Path script = Programs.script("docs_job.py");
    assertThat(run(spark, module, "python", List.of(script, QUICK_START)))
        .contains("quick-start.md prints what it shows");

    List<Path> pages = otherPagesWithPython();
    String output =
        submit(
            spark,
            module,
            "org.lance.spark.extensions.LanceSparkSessionExtensions",
            Stream.concat(Stream.of(script), pages.stream()).toList());
    assertThat(pages)
        .isNotEmpty()
        .allSatisfy(
            page -> assertThat(output).contains(page.getFileName() + " prints what it shows"));
  }

  /** {@code mvn verify} runs these tests on a classic session of Spark 4.1. */
  @ParameterizedTest
  @CsvSource({"3.5, lance-spark-3.5_2.12, ''", "4.1, lance-spark-4.0_2.13, connect"})
  void passesThePackagesTests(String spark, String module, String connect) throws Exception {
    environment.put("LANCE_TEST_CONNECT", connect);
    assertThat(run(spark, module, "python", List.of("-m", "pytest", "-q", PACKAGE)))
        .contains(" passed");
  }

  @Test
  void findsTheDuplicatesOfFashionMnist() throws Exception {
    assumeThat(
            new File(
                System.getenv().getOrDefault("FASHION_MNIST", "/usr/share/datasets/fashion-mnist")))
        .exists();
    install("4.1", "wheel");
    assertThat(
            run(
                "4.1",
                "lance-spark-4.0_2.13",
                "python",
                List.of(PROJECT.resolve("docs/examples/fashion_duplicates.py"))))
        .containsPattern("\\d\\d+ of 60000 images repeat an earlier one");
    assertThat(folder.resolve("target/fashion-duplicates.png")).isNotEmptyFile();
  }

  @ParameterizedTest
  @CsvSource({
    "3.5, lance-spark-4.0_2.13, lance-spark-3.5_2.12",
    "3.5, lance-spark-knn-4.2_2.13, lance-spark-3.5_2.12",
    "4.0, lance-spark-3.5_2.12, lance-spark-4.0_2.13",
    "4.1, lance-spark-knn-4.2_2.13, lance-spark-4.0_2.13"
  })
  void theWrongBundleNamesTheRightOne(String spark, String given, String right) throws Exception {
    String output = submit(spark, given, "", List.of(Programs.script("read_job.py")));
    assertThat(output).contains("parquet works: True");
    assertThat(output.lines().filter(line -> line.startsWith("refused:")))
        .hasSize(4)
        .allMatch(
            line -> line.contains("needs the bundle of " + right + ", not of " + given + "."));
  }
}
