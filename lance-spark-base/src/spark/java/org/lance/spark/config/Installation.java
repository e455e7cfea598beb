package org.lance.spark.config;

import java.util.Optional;
import java.util.ResourceBundle;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.package$;

/**
 * Whether this jar was built for the running Spark. Each entry point asks first, since the wrong
 * one would otherwise fail later, with a linkage error that names nothing useful.
 */
public final class Installation {
  private static final String MODULE =
      ResourceBundle.getBundle("org.lance.spark.config.module").getString("name");
  private static final Pattern VERSION = Pattern.compile("(\\d{1,3})\\.(\\d{1,2})\\b");

  private Installation() {}

  public static void requireRightBundle() {
    Optional<String> problem =
        problem(
            MODULE, package$.MODULE$.SPARK_VERSION(), scala.util.Properties.versionNumberString());
    if (problem.isPresent()) {
      throw new IllegalStateException(problem.get());
    }
  }

  /** A vendor's version that cannot be read gets the benefit of the doubt. */
  static Optional<String> problem(String module, String spark, String scala) {
    Matcher version = VERSION.matcher(spark);
    if (!version.lookingAt()) {
      return Optional.empty();
    }
    int line = 100 * Integer.parseInt(version.group(1)) + Integer.parseInt(version.group(2));
    if (line < 305 || (line < 400 && !scala.startsWith("2.12"))) {
      return Optional.of(
          "Lance for Spark needs Spark 3.5 on Scala 2.12, or Spark 4, but this is Spark "
              + spark
              + " on Scala "
              + scala
              + ".");
    }
    String right =
        line < 400
            ? "lance-spark-3.5_2.12"
            : line < 402 ? "lance-spark-4.0_2.13" : "lance-spark-knn-4.2_2.13";
    return right.equals(module)
        ? Optional.empty()
        : Optional.of(
            "Spark " + spark + " needs the bundle of " + right + ", not of " + module + ".");
  }
}
