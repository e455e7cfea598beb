package org.lance.spark.tools;

import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;
import org.lance.spark.LanceNamespaceSparkCatalog;
import org.lance.spark.extensions.LanceSparkSessionExtensions;
import org.lance.spark.knn.extensions.LanceKnnSparkSessionExtensions;

/** A local Spark with both extensions, whose current catalog is a Lance directory. */
public final class EmbeddedSpark {
  private EmbeddedSpark() {}

  public static SparkSession.Builder on(Path root, String master) {
    return SparkSession.builder()
        .master(master)
        .config("spark.ui.enabled", "false")
        .config("spark.driver.host", "127.0.0.1")
        .config(
            "spark.sql.extensions",
            LanceSparkSessionExtensions.class.getName()
                + ","
                + LanceKnnSparkSessionExtensions.class.getName())
        .config("spark.sql.catalog.lance", LanceNamespaceSparkCatalog.class.getName())
        .config("spark.sql.catalog.lance.root", root.toString())
        .config("spark.sql.defaultCatalog", "lance")
        .config("spark.sql.warehouse.dir", root.resolve("spark-warehouse").toString());
  }

  /** A folder that Spark deletes when the JVM ends. */
  public static Path temporaryFolder() {
    return Utils.createTempDir(System.getProperty("java.io.tmpdir"), "lance").toPath();
  }
}
