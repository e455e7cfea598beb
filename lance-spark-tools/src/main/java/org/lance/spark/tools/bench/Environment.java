package org.lance.spark.tools.bench;

import java.io.File;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.lance.spark.LanceNamespaceSparkCatalog;
import org.lance.spark.extensions.LanceSparkSessionExtensions;
import org.lance.spark.tools.EmbeddedSpark;

/** A Spark version and a connector, on which comparisons run in a separate JVM. */
enum Environment {
  OURS_ON_4_2("this connector, Spark 4.2"),
  OURS_ON_3_5("this connector, Spark 3.5"),
  RELEASED_ON_3_5("lance-spark 0.4.0, Spark 3.5");

  private static final Path MODULE_3_5 = Bench.HOME.resolve("lance-spark-3.5_2.12/target");

  final String title;

  Environment(String title) {
    this.title = title;
  }

  /**
   * Runs the comparisons, and returns the timings of each one's variants. The Lance tables are in
   * the catalog {@code lance}.
   */
  List<List<Comparison.Timing>> measure(List<String> setUp, List<Comparison> comparisons) {
    Path scratch = EmbeddedSpark.temporaryFolder();
    Path file = scratch.resolve("workload");
    try (ObjectOutputStream out = new ObjectOutputStream(Files.newOutputStream(file))) {
      out.writeObject(new SqlTimer.Workload(setUp, comparisons));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    List<String> settings =
        List.of(
            "-Dspark.master=local[" + Bench.CORES + "]",
            "-Dspark.ui.enabled=false",
            "-Dspark.sql.extensions="
                + (this == RELEASED_ON_3_5 ? "" : LanceSparkSessionExtensions.class.getName()),
            "-Dspark.driver.host=127.0.0.1",
            "-Dspark.sql.warehouse.dir=" + scratch.resolve("warehouse"),
            "-Dspark.sql.catalog.lance=" + LanceNamespaceSparkCatalog.class.getName(),
            "-Dspark.sql.catalog.lance.impl=dir",
            "-Dspark.sql.catalog.lance.root=" + Bench.DATA);
    double[] numbers = ChildProcess.java("8g", settings, classPath(), SqlTimer.class, file);
    Iterator<Comparison.Timing> timings =
        IntStream.range(0, numbers.length / 2)
            .mapToObj(i -> new Comparison.Timing(numbers[2 * i], (long) numbers[2 * i + 1]))
            .iterator();
    return comparisons.stream()
        .map(
            comparison ->
                Stream.generate(timings::next).limit(comparison.variants().size()).toList())
        .toList();
  }

  /**
   * Returns the child JVM's class path. The released connector's own Arrow goes first, because that
   * connector cannot run on Spark 3.5's Arrow.
   */
  private String classPath() {
    if (this == OURS_ON_4_2) {
      return System.getProperty("java.class.path");
    }
    maven("-Dmaven.test.skip", "-pl", "lance-spark-3.5_2.12", "-am", "package");
    try {
      String spark = Files.readString(MODULE_3_5.resolve("spark.classpath"));
      String tools = Bench.HOME.resolve("lance-spark-tools/target/classes").toString();
      return this == OURS_ON_3_5
          ? String.join(File.pathSeparator, tools, spark, bundle(), rivalClassPath("iceberg"))
          : String.join(File.pathSeparator, tools, rivalClassPath("released"), spark);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String bundle() throws IOException {
    try (Stream<Path> files = Files.list(MODULE_3_5)) {
      return files
          .map(Path::toString)
          .filter(name -> name.endsWith("-bundle.jar"))
          .findFirst()
          .orElseThrow();
    }
  }

  static String rivalClassPath(String profile) throws IOException {
    Path file = Bench.DATA.resolve(profile + ".classpath");
    if (!Files.exists(file)) {
      maven(
          "-f",
          "lance-spark-tools/rivals/pom.xml",
          "-P" + profile,
          "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
          "-Dmdep.outputFile=" + file);
    }
    return Files.readString(file);
  }

  private static void maven(String... arguments) {
    ChildProcess.run(
        Stream.concat(Stream.of("mvn", "-B", "-q"), Arrays.stream(arguments)).toArray());
  }
}
