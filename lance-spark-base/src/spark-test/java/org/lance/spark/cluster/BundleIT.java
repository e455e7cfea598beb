package org.lance.spark.cluster;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Extensions;
import org.lance.spark.testing.StockSpark;

/**
 * Submits the bundle to a cluster of real processes, with Spark's own jars first on the class path.
 * Ordinary tests hide two faults: an executor that dies as the native library loads, and a library
 * of ours that is too new for Spark's Arrow.
 */
class BundleIT {
  @TempDir Path home;

  private static Set<String> classesIn(Path jar) throws IOException {
    try (JarFile file = new JarFile(jar.toFile())) {
      return file.stream()
          .map(JarEntry::getName)
          .filter(name -> name.endsWith(".class"))
          .collect(toSet());
    }
  }

  @EverySpark
  @Test
  void sharesNoClassWithSpark() throws IOException {
    Set<String> ours = classesIn(StockSpark.BUNDLE);
    assertThat(ours)
        .contains("org/lance/Dataset.class", "org/apache/arrow/c/Data.class")
        .noneMatch(name -> name.startsWith("org/apache/spark"));
    for (Path jar : StockSpark.jars()) {
      assertThat(classesIn(jar).stream().filter(ours::contains)).as(jar.toString()).isEmpty();
    }
  }

  @Test
  void hasLancesNativeLibraryForEachPlatform() throws IOException {
    try (JarFile bundle = new JarFile(StockSpark.BUNDLE.toFile())) {
      assertThat(
              bundle.stream().map(JarEntry::getName).filter(name -> name.contains("liblance_jni")))
          .containsExactlyInAnyOrder(
              "nativelib/linux-x86-64/liblance_jni.so",
              "nativelib/linux-aarch64/liblance_jni.so",
              "nativelib/darwin-aarch64/liblance_jni.dylib");
    }
  }

  @EverySpark
  @Test
  void runsOnAClusterWithNoOtherJar() throws Exception {
    Path tables = home.resolve("tables");
    List<Object> options = StockSpark.installing(StockSpark.BUNDLE, Extensions.ALL, tables);
    options.addAll(
        List.of(
            "--master",
            "local-cluster[1,2,1024]",
            "--conf",
            "spark.task.maxFailures=1",
            "--conf",
            "spark.executor.extraJavaOptions=" + String.join(" ", StockSpark.SHORT_LIVED_JVM),
            "--conf",
            "spark.serializer=org.apache.spark.serializer.KryoSerializer"));

    String output = new StockSpark(home).submit(options, ClusterJob.class, tables);

    assertThat(output).contains(ClusterJob.PRINTED);
    assertThat(output)
        .contains("An executor said")
        .doesNotContain("panicked", "AsyncScanner", " lance::", " lance_");
    assertThat(output.contains("sql join: [4950] true"))
        .as(output)
        .isEqualTo(Extensions.ALL.contains("Knn"));
  }

  @Test
  void loadsInTwoClassLoadersOfOneJvm() throws Exception {
    assertThat(
            new StockSpark(home)
                .submit(
                    List.of("--master", "local[2]"), TwoLoadersJob.class, StockSpark.BUNDLE, home))
        .containsSubsequence("rows: [10,s9]", "rows: [20,s9]", "rows: [30,s9]");
  }
}
