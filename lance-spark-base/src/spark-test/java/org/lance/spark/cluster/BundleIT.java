package org.lance.spark.cluster;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.lance.spark.testing.Extensions;

/**
 * Submits the bundle to a cluster of real processes, with Spark's own jars first on the class path.
 * Ordinary tests hide two faults: an executor that dies as the native library loads, and a library
 * of ours that is too new for Spark's Arrow.
 */
class BundleIT {
  private static final Path BUNDLE = Path.of(System.getProperty("lance.test.bundle"));
  private static final String EXTENSIONS = Extensions.ALL;

  @TempDir Path home;

  private static List<Path> sparkJars() throws IOException {
    return Arrays.stream(
            Files.readString(BUNDLE.resolveSibling("spark.classpath")).split(File.pathSeparator))
        .map(Path::of)
        .toList();
  }

  private static Set<String> classesIn(Path jar) throws IOException {
    try (JarFile file = new JarFile(jar.toFile())) {
      return file.stream()
          .map(JarEntry::getName)
          .filter(name -> name.endsWith(".class"))
          .collect(toSet());
    }
  }

  @Test
  void sharesNoClassWithSpark() throws IOException {
    Set<String> ours = classesIn(BUNDLE);
    assertThat(ours)
        .contains("org/lance/Dataset.class", "org/apache/arrow/c/Data.class")
        .noneMatch(name -> name.startsWith("org/apache/spark"));
    for (Path jar : sparkJars()) {
      assertThat(classesIn(jar).stream().filter(ours::contains)).as(jar.toString()).isEmpty();
    }
  }

  @Test
  void isTheWholeInstallation() throws Exception {
    Path jars = Files.createDirectory(home.resolve("jars"));
    for (Path jar : sparkJars()) {
      Files.createSymbolicLink(jars.resolve(jar.getFileName()), jar);
    }
    Files.createFile(home.resolve("RELEASE"));
    Path log = home.resolve("driver.log");
    ProcessBuilder submit =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + Path.of("../config/jvm.options").toAbsolutePath(),
                "-cp",
                jars + "/*",
                "org.apache.spark.deploy.SparkSubmit",
                "--master",
                "local-cluster[1,2,1024]",
                "--jars",
                BUNDLE.toString(),
                "--class",
                ClusterJob.class.getName(),
                "--conf",
                "spark.ui.enabled=false",
                "--conf",
                "spark.driver.host=127.0.0.1",
                "--conf",
                "spark.task.maxFailures=1",
                "--conf",
                "spark.serializer=org.apache.spark.serializer.KryoSerializer",
                "--conf",
                "spark.sql.extensions=" + EXTENSIONS,
                "--conf",
                "spark.lance.knn.indexedNearestByJoin.enabled=true",
                "--conf",
                "spark.sql.catalog.lance=org.lance.spark.LanceNamespaceSparkCatalog",
                "--conf",
                "spark.sql.catalog.lance.root=" + home.resolve("tables"),
                jobJar().toString(),
                home.resolve("tables").toString())
            .directory(home.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    submit
        .environment()
        .putAll(
            Map.of(
                "SPARK_HOME",
                home.toString(),
                "SPARK_SCALA_VERSION",
                System.getProperty("lance.test.scala"),
                "SPARK_LOCAL_IP",
                "127.0.0.1",
                "SPARK_LOCAL_HOSTNAME",
                "127.0.0.1",
                "LANCE_LOG",
                "error"));
    Process driver = submit.start();
    try {
      assertThat(driver.waitFor(4, TimeUnit.MINUTES)).as("finished in time").isTrue();
    } finally {
      driver.descendants().forEach(ProcessHandle::destroyForcibly);
      driver.destroyForcibly();
    }
    String output = Files.readString(log);
    // The driver and one executor: none has died and been replaced.
    assertThat(output)
        .contains("dataframe join: [4950,s99]", "after changes: [1990,4]", "executors: 2");
    assertThat(output.contains("sql join: [4950] true"))
        .as(output)
        .isEqualTo(EXTENSIONS.contains("Knn"));
    assertThat(driver.exitValue()).as(output).isZero();
  }

  private Path jobJar() throws IOException {
    Path jar = home.resolve("job.jar");
    String entry = ClusterJob.class.getName().replace('.', '/') + ".class";
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), new Manifest());
        InputStream in = ClusterJob.class.getResourceAsStream("/" + entry)) {
      out.putNextEntry(new JarEntry(entry));
      in.transferTo(out);
    }
    return jar;
  }
}
