package org.lance.spark.core.store.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.partition.TableLayout;
import org.lance.spark.core.store.maintenance.Compactor;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException.Conflict;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.write.ReplacedRows;
import org.lance.spark.core.store.write.WriteSpec;
import org.lance.spark.testing.SparkSuite;
import org.lance.spark.write.FragmentJob;
import org.lance.spark.write.WriteTarget;
import org.lance.spark.write.WrittenPartitions;

/**
 * Another writer commits between the version that a statement has read and the statement's commit.
 */
class ConflictTest extends SparkSuite {
  private TableRef pin() {
    try (Snapshot table = Snapshot.latest(new TableLocation(pathOf("t"), Map.of()))) {
      return table.ref();
    }
  }

  /** Writes the rows of a query as fragments for a version, and commits nothing. */
  private WrittenFragments fragments(TableRef base, String query) {
    TableMetadata table = TableMetadata.of("t", base.read(Snapshot::definition));
    return FragmentJob.run(
        sql(query), 1, WriteTarget.appending(table, base), WriteSpec.FileLimits.DEFAULT);
  }

  private static void assertConflict(Runnable commit, String phrase) {
    assertThatThrownBy(commit::run).isInstanceOf(Conflict.class).hasMessageContaining(phrase);
  }

  @Test
  void rowsThatAreDeletedDuringACompactionStayDeleted() {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 600, 1, 6)");
    TaskRunner interrupted =
        new TaskRunner() {
          @Override
          public <T extends Serializable> Task<T> share(Class<T> type, T value) {
            return () -> value;
          }

          @Override
          public int parallelism() {
            return 1;
          }

          @Override
          public <T extends Serializable> List<T> run(
              String description, Class<T> result, List<Task<T>> tasks) {
            sql("DELETE FROM t WHERE id = 7");
            return tasks.stream().map(Task::run).toList();
          }
        };
    Compactor compactor = new Compactor(TableLayout.NONE, WriteSpec.FileLimits.DEFAULT, 0.1);
    TableRef base = pin();

    assertConflict(
        () -> base.read(table -> compactor.merge(table, interrupted)),
        "changed the same fragments");
    assertConflict(
        () ->
            base.read(table -> Compactor.replace(table, table.fragments(), WrittenFragments.NONE)),
        "deleted or moved");

    assertThat(rows("SELECT count(*) FROM t")).containsExactly("[599]");
  }

  @Test
  void anOverwriteFailsIfAnotherWriterFilledItsPartitionMeanwhile() {
    sql("CREATE TABLE t PARTITIONED BY (region) AS VALUES ('a', 1), ('b', 3) v(region, x)");
    TableRef base = pin();
    sql("INSERT INTO t VALUES ('c', 5)");
    ReplacedRows partitions = new WrittenPartitions(PartitionSpec.identity(List.of("region")));
    Function<String, Runnable> overwrite =
        region ->
            partitions.replaceWith(
                    base,
                    fragments(base, "SELECT '" + region + "' AS region, 9"),
                    SparkJobs.active())
                ::send;

    assertConflict(overwrite.apply("c"), "put rows into");
    overwrite.apply("a").run();
    assertConflict(overwrite.apply("a"), "put rows into");
    sql("DELETE FROM t WHERE region = 'b'");
    assertConflict(overwrite.apply("b"), "deleted or moved some of the same rows");

    assertThat(rows("SELECT * FROM t")).containsExactly("[a,9]", "[c,5]");
  }

  @Test
  void anOverwriteSeesAnotherThatLandsBetweenItsCheckAndItsCommit() {
    sql("CREATE TABLE t PARTITIONED BY (region) AS VALUES ('a', 1) v(region, x)");
    ReplacedRows partitions = new WrittenPartitions(PartitionSpec.identity(List.of("region")));
    BiFunction<String, String, Commit> interrupted =
        (ours, theirs) -> {
          TableRef base = pin();
          return partitions
              .replaceWith(
                  base, fragments(base, "SELECT '" + ours + "' AS region, 2"), SparkJobs.active())
              .validate(
                  attempt -> {
                    if (attempt.latest().ref().equals(base)) {
                      sql("INSERT OVERWRITE t PARTITION (region = '%s') VALUES (3)", theirs);
                    }
                  });
        };

    assertConflict(interrupted.apply("b", "b")::send, "put rows into");
    interrupted.apply("c", "d").send();
    assertThat(rows("SELECT * FROM t")).containsExactly("[a,1]", "[b,3]", "[c,2]", "[d,3]");

    Commit late = interrupted.apply("e", "e");
    sql("INSERT OVERWRITE t VALUES ('e', 4)");
    assertConflict(late::send, "put rows into");
  }

  @Test
  void anAppendFailsIfItsColumnsHaveChanged() {
    sql("CREATE TABLE t (id INT, salary INT)");
    TableRef base = pin();
    WrittenFragments written = fragments(base, "SELECT 1, 999");
    sql("ALTER TABLE t DROP COLUMN salary");
    sql("ALTER TABLE t ADD COLUMN age INT");

    assertConflict(Commit.changingRows(base).add(written)::send, "changed the columns");
    assertRefused("ALTER TABLE t ADD COLUMN _ROWADDR BIGINT", "cannot store a column named");
  }

  @Test
  void anAppendFailsAfterAnOverwriteButNotAfterAnotherAppend() {
    sql("CREATE TABLE t (id INT)");
    TableRef base = pin();
    sql("INSERT INTO t VALUES (1)");

    TableRef appended =
        Commit.changingRows(base)
            .add(fragments(base, "SELECT 2"))
            .transactionProperty("epoch", "7")
            .send();

    assertThat(appended).isEqualTo(pin());
    assertThat(
            otherWriter("t")
                .<Optional<Map<String, String>>>call(
                    table -> table.readTransaction().orElseThrow().transactionProperties()))
        .contains(Map.of("epoch", "7"));
    sql("INSERT OVERWRITE t VALUES (3)");
    assertConflict(
        Commit.changingRows(base).add(fragments(base, "SELECT 4"))::send,
        "Run the statement again");
    assertThat(rows("SELECT * FROM t")).containsExactly("[3]");
  }

  @Test
  void aReplaceWinsOverAnotherThatSetsTheSameProperty() {
    sql("CREATE TABLE t TBLPROPERTIES ('by' = 'us') AS SELECT 0 AS ours");
    TableRef base = pin();

    Commit.replacing(base.location(), base.read(Snapshot::definition))
        .validate(
            attempt -> {
              if (attempt.latest().ref().equals(base)) {
                sql("REPLACE TABLE t TBLPROPERTIES ('by' = 'them') AS SELECT 1 AS theirs");
              }
            })
        .send();

    assertThat(rows("SELECT ours FROM t")).isEmpty();
    assertThat(rows("SHOW TBLPROPERTIES t")).containsExactly("[by,us]");
  }
}
