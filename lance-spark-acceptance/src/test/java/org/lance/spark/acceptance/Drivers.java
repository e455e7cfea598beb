package org.lance.spark.acceptance;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.lance.spark.testing.Child;
import org.lance.spark.testing.Extensions;

/** Spark drivers in processes of their own. As a program, it runs its arguments as SQL. */
public final class Drivers {
  private Drivers() {}

  static Child start(Path folder, Map<String, String> settings, Class<?> main, Object... arguments)
      throws IOException {
    List<Object> command = Child.java(Child.JAVA_HOME, System.getProperty("java.class.path"));
    // A heap that is all resident from the start leaves any growth to native memory.
    command.addAll(
        List.of(
            "-Xms1g",
            "-Xmx1g",
            "-XX:+AlwaysPreTouch",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1"));
    settings.forEach((key, value) -> command.add("-D" + key + "=" + value));
    command.add(main.getName());
    command.addAll(List.of(arguments));
    return new Child(folder, Map.of(), command);
  }

  static SparkSession session() {
    return SparkSession.builder()
        .master("local[2]")
        .config("spark.ui.enabled", false)
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.sql.shuffle.partitions", 2)
        .config("spark.sql.artifact.isolation.enabled", false)
        .config("spark.sql.extensions", Extensions.ALL)
        .config("spark.sql.catalog.lance", "org.lance.spark.LanceNamespaceSparkCatalog")
        .config("spark.sql.defaultCatalog", "lance")
        .getOrCreate();
  }

  public static void main(String[] statements) throws IOException {
    try (SparkSession spark = session()) {
      Stream.of(statements).forEach(spark::sql);
    }
  }
}
