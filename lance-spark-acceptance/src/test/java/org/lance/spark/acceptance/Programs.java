package org.lance.spark.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.concurrent.Callable;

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
}
