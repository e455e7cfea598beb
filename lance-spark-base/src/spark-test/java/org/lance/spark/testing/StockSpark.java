package org.lance.spark.testing;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;

/** An installation of this module's Spark without the connector, run in a test's folder. */
public record StockSpark(Path folder, Path javaHome) {
  public static final Path BUNDLE = Path.of(System.getProperty("lance.test.bundle"));

  /** The options of a JVM that ends before the optimising compiler would pay for itself. */
  public static final List<String> SHORT_LIVED_JVM =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  public StockSpark(Path folder) {
    this(folder, Child.JAVA_HOME);
  }

  public static List<Path> jars() throws IOException {
    return Arrays.stream(
            Files.readString(Path.of("target/spark.classpath")).split(File.pathSeparator))
        .map(Path::of)
        .toList();
  }

  /** The arguments of spark-submit that install a bundle, with a catalog {@code lance}. */
  public static List<Object> installing(Path bundle, String extensions, Object tables) {
    return installing(List.of("--jars", bundle), extensions, tables);
  }

  public static List<Object> installing(List<Object> jars, String extensions, Object tables) {
    List<Object> arguments = new ArrayList<>(jars);
    for (String setting :
        List.of(
            "spark.ui.enabled=false",
            "spark.driver.host=127.0.0.1",
            "spark.sql.shuffle.partitions=2",
            "spark.sql.extensions=" + extensions,
            "spark.lance.knn.indexedNearestByJoin.enabled=true",
            "spark.sql.catalog.lance=org.lance.spark.LanceNamespaceSparkCatalog",
            "spark.sql.catalog.lance.root=" + tables)) {
      arguments.addAll(List.of("--conf", setting));
    }
    return arguments;
  }

  /**
   * Runs a job that is one class, through SparkSubmit, and returns what it and its executors
   * printed.
   */
  public String submit(List<Object> options, Class<?> job, Object... arguments)
      throws IOException, InterruptedException {
    Path home = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "spark-home");
    Path jars = Files.createDirectory(home.resolve("jars"));
    for (Path jar : jars()) {
      Files.createSymbolicLink(jars.resolve(jar.getFileName()), jar);
    }
    Files.createFile(home.resolve("RELEASE"));
    List<Object> command = Child.java(javaHome, jars + "/*");
    command.addAll(SHORT_LIVED_JVM);
    command.add("org.apache.spark.deploy.SparkSubmit");
    command.addAll(options);
    command.addAll(List.of("--class", job.getName(), jarOf(job)));
    command.addAll(List.of(arguments));
    String output =
        new Child(
                folder,
                Map.of(
                    "JAVA_HOME", javaHome.toString(),
                    "SPARK_HOME", home.toString(),
                    "SPARK_SCALA_VERSION", System.getProperty("lance.test.scala")),
                command)
            .finish();
    try (Stream<Path> files = Files.walk(home)) {
      for (Path log : files.filter(file -> file.endsWith("stderr")).toList()) {
        output += "\nAn executor said:\n" + Files.readString(log);
      }
    }
    return output;
  }

  public Path jarOf(Class<?> job) throws IOException {
    Path jar = folder.resolve("job.jar");
    String entry = job.getName().replace('.', '/') + ".class";
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), new Manifest());
        InputStream in = job.getResourceAsStream("/" + entry)) {
      out.putNextEntry(new JarEntry(entry));
      in.transferTo(out);
    }
    return jar;
  }
}
