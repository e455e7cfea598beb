package org.lance.spark.core.store.commit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.write.WriteSpec;
import org.lance.spark.testing.FaultyStore;
import org.lance.spark.testing.SparkSuite;
import org.lance.spark.write.FragmentJob;
import org.lance.spark.write.WriteTarget;

/** A commit names only files that are whole, and VACUUM keeps the copies of files that are not. */
class FileChecksTest extends SparkSuite {
  private Set<Path> filesIn(String part) throws IOException {
    try (Stream<Path> files = Files.walk(Path.of(pathOf("t"), part))) {
      return files.filter(Files::isRegularFile).collect(Collectors.toCollection(HashSet::new));
    }
  }

  private static void damage(Path file, boolean cut) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    Files.delete(file);
    if (cut) {
      Files.write(file, Arrays.copyOf(bytes, bytes.length - 3));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "false, false, the same folder on the driver and on every executor",
    "false, true, is cut short",
    "true, false, is missing",
    "true, true, is cut short"
  })
  void theDriverCommitsOnlyFilesThatItFindsWhole(boolean remote, boolean cut, String cause)
      throws IOException {
    sql("CREATE TABLE t (id BIGINT)");
    try (FaultyStore store = new FaultyStore(folder);
        Snapshot base =
            Snapshot.latest(
                new TableLocation(
                    remote ? FaultyStore.ROOT + "/t.lance" : pathOf("t"), store.options()))) {
      WrittenFragments written =
          FragmentJob.run(
              sql("SELECT * FROM range(0, 100, 1, 1)"),
              1,
              WriteTarget.appending(TableMetadata.of("t", base.definition()), base.ref()),
              new WriteSpec.FileLimits(10, 10, 1 << 20));
      String last = written.metadata().get(9).getFiles().get(0).getPath();
      damage(Path.of(pathOf("t"), "data", last), cut);

      assertFails(Commit.changingRows(base.ref()).add(written)::send, last, cause);
    }
    assertThat(otherWriter("t").version()).isOne();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "data | true | OPTIMIZE t",
        "data | false | OPTIMIZE t",
        "_deletions | true | DELETE FROM t WHERE id = 5",
        "_deletions | false | DELETE FROM t WHERE id = 5",
        "_deletions | true | DELETE FROM t WHERE id % 2 = 1",
        "_indices | true | ALTER TABLE t CREATE INDEX i USING btree (id)"
      })
  void vacuumDeletesNothingIfTheLatestVersionIsDamaged(String part, boolean cut, String statement)
      throws IOException {
    sql("CREATE TABLE t AS SELECT * FROM range(0, 40000, 1, 2)");
    Set<Path> before = filesIn("");
    sql(statement);
    Set<Path> written = filesIn(part);
    written.removeAll(before);
    damage(written.iterator().next(), cut);
    Set<Path> damaged = filesIn("");

    assertRefused("VACUUM t RETAIN 0 HOURS", "VACUUM has deleted nothing", "RESTORE");

    assertThat(filesIn("")).isEqualTo(damaged);
    sql("RESTORE TABLE t TO VERSION AS OF 1");
    sql("VACUUM t RETAIN 0 HOURS");
    assertThat(rows("SELECT count(*), max(id) FROM t")).containsExactly("[40000,39999]");
  }

  @ParameterizedTest
  @CsvSource({
    "100000, .blob, true",
    "5000000, .blob, true",
    "5000000, .blob, false",
    "1, page_data.lance, false"
  })
  void vacuumAlsoLooksAtBlobsAndAtEachFileOfAnIndex(int bytes, String file, boolean cut)
      throws IOException {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('b.lance.encoding' = 'blob', 'file_format_version' = '2.2')"
            + " AS SELECT id, IF(id = 1, NULL, binary(repeat('b', %d))) AS b FROM range(0, 4, 1,"
            + " 1)",
        bytes);
    sql("ALTER TABLE t CREATE INDEX i USING btree (id)");
    sql("VACUUM t RETAIN 0 HOURS");
    damage(
        filesIn("").stream().filter(path -> path.toString().endsWith(file)).findAny().orElseThrow(),
        cut);

    assertRefused("VACUUM t RETAIN 0 HOURS", "VACUUM has deleted nothing");
  }

  @Test
  void everyFileHasThePermissionsOfAnyOtherNewFile() throws IOException {
    sql("CREATE TABLE t AS SELECT * FROM range(0, 100, 1, 2)");
    sql("ALTER TABLE t CREATE INDEX i USING btree (id)");
    sql("DELETE FROM t WHERE id = 5");
    sql("ALTER TABLE t CREATE TAG kept");
    sql("OPTIMIZE t");

    Set<PosixFilePermission> usual =
        Files.getPosixFilePermissions(Files.createFile(folder.resolve("other")));
    for (Path file : filesIn("")) {
      assertThat(Files.getPosixFilePermissions(file)).as(file.toString()).isEqualTo(usual);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 40})
  void aDamagedTagCanBeDropped(int zeros) throws IOException {
    sql("CREATE TABLE t AS SELECT 1 AS id");
    sql("ALTER TABLE t CREATE TAG good");
    Files.write(Path.of(pathOf("t"), "_refs/tags/bad.json"), new byte[zeros]);

    assertRefused("SHOW TAGS FROM t", "DROP TAG");
    sql("ALTER TABLE t DROP TAG bad");

    assertThat(tags("t")).containsExactly("[good,1]");
  }
}
