package org.lance.spark.core.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.lance.spark.testing.ChildSpark;
import org.lance.spark.testing.FailingDisk;

@EnabledOnOs(OS.LINUX)
class FailingDiskTest {
  @Test
  void whicheverWriteFailsTheTableIsAsItWasOrAsItShouldBe(@TempDir Path folder) throws Exception {
    String output = ChildSpark.run(folder, FailingDisk.install(folder), FailingDiskJob.class);

    assertThat(output.lines().filter(line -> line.matches("(survives|is damaged) .*")))
        .noneMatch(line -> line.startsWith("is damaged"))
        .hasSameSizeAs(FailingDiskJob.STATEMENTS)
        .allMatch(line -> line.matches("survives [1-9].*"));
  }
}
