package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import org.lance.spark.testing.Child;

/** The programs that {@code .ci/acceptance} installs from conda-forge. */
final class Programs {
  private Programs() {}

  static Path home(String name) {
    Path home = Path.of(System.getProperty("lance.test.programs"), name);
    assertThat(home).as("%s, which .ci/acceptance installs", name).isDirectory();
    return home;
  }

  static Path script(String name) {
    return Path.of("src/test/resources", name).toAbsolutePath();
  }

  static void await(String what, Callable<Boolean> condition) throws Exception {
    for (int tries = 0; !condition.call(); tries++) {
      assertThat(tries).as("waiting for %s", what).isLessThan(1200);
      Thread.sleep(100);
    }
  }

  /** The environment in which the programs of a PySpark installation find its Python, and Java. */
  static Map<String, String> environmentOf(Path bin) {
    return Map.of(
        "PATH",
        bin + File.pathSeparator + System.getenv("PATH"),
        "JAVA_HOME",
        Child.JAVA_HOME.toString());
  }
}
