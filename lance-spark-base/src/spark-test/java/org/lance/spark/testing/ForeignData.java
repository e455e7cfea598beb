package org.lance.spark.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Data that the project does not ship. Tests that need it are skipped where it is not given. */
public final class ForeignData {
  private static final String PROPERTY = "lance.test.data";

  private ForeignData() {}

  public static Path file(String name) {
    String folder = System.getProperty(PROPERTY, "");
    assumeTrue(!folder.isEmpty(), "-D" + PROPERTY + " is not set");
    return Path.of(folder, name);
  }

  /** A writable copy of a table that an earlier Lance release wrote. */
  public static String oldTable(String name, Path into) throws IOException {
    Path source = file("old-lance/" + name);
    Path copy = into.resolve("old.lance");
    try (Stream<Path> files = Files.walk(source)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Path target = copy.resolve(source.relativize(file).toString());
        Files.createDirectories(target.getParent());
        Files.write(target, Files.readAllBytes(file));
      }
    }
    return copy.toString();
  }
}
