package org.lance.spark.tools.bench;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Runs a contender that needs a process of its own. */
final class ChildProcess {
  private ChildProcess() {}

  static double[] java(String heap, String classPath, Class<?> main, Object... arguments) {
    return numbers(
        Stream.concat(
                Stream.of(
                    Path.of(System.getProperty("java.home"), "bin", "java"),
                    "-Xms" + heap,
                    "-Xmx" + heap,
                    "@" + Bench.HOME.resolve("config/jvm.options"),
                    "--add-modules=jdk.incubator.vector",
                    "-Dlance.home=" + Bench.HOME,
                    "-cp",
                    classPath,
                    main.getName()),
                Arrays.stream(arguments))
            .toArray());
  }

  /** The numbers on the last line that a command prints. */
  static double[] numbers(Object... command) {
    ProcessBuilder builder =
        new ProcessBuilder(Arrays.stream(command).map(Object::toString).toList())
            .redirectErrorStream(true);
    // Where these are set, they hold OpenBLAS to a slow kernel, which would flatter us.
    builder.environment().keySet().removeAll(Set.of("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"));
    try {
      Process process = builder.start();
      List<String> lines = process.inputReader(StandardCharsets.UTF_8).lines().toList();
      if (process.waitFor() != 0) {
        throw new IllegalStateException(command[0] + " failed:\n" + String.join("\n", lines));
      }
      return Arrays.stream(lines.get(lines.size() - 1).split(" ", -1))
          .mapToDouble(Double::parseDouble)
          .toArray();
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException("Cannot run " + command[0], e);
    }
  }
}
