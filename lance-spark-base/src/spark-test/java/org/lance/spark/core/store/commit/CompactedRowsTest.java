package org.lance.spark.core.store.commit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.operation.Rewrite;
import org.lance.operation.RewriteGroup;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.write.WriteSpec;
import org.lance.spark.testing.InterruptingSource;
import org.lance.spark.testing.SparkSuite;
import org.lance.spark.write.FragmentJob;
import org.lance.spark.write.WriteTarget;

/** A compaction lands between the version that a MERGE has read and its commit. */
class CompactedRowsTest extends SparkSuite {
  private static final String MERGE =
      "MERGE INTO t USING (SELECT 7 * id + one AS id FROM range(100), meanwhile) s ON t.id = s.id"
          + " WHEN MATCHED THEN UPDATE SET name = 'new'";

  private void create(boolean stableIds) {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('enable_stable_row_ids' = '%s') AS SELECT id, 'old' AS name"
            + " FROM range(0, 600, 1, 6)",
        stableIds);
    sql("DELETE FROM t WHERE id % 7 = 0");
  }

  private TableRef latest() {
    try (Snapshot table = Snapshot.latest(new TableLocation(pathOf("t"), Map.of()))) {
      return table.ref();
    }
  }

  private void meanwhile(Runnable work) {
    AtomicBoolean hasRun = new AtomicBoolean();
    InterruptingSource.createView(
        spark,
        "meanwhile",
        () -> {
          if (!hasRun.getAndSet(true)) {
            // Another thread, since this one's statement has pinned the table's version.
            CompletableFuture.runAsync(
                    () -> {
                      SparkSession.setActiveSession(spark);
                      work.run();
                    },
                    task -> new Thread(task).start())
                .join();
          }
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theMergeFindsItsRowsWhereTheyAreNow(boolean stableIds) {
    create(stableIds);
    meanwhile(
        () -> {
          sql("OPTIMIZE t WITH (target_rows_per_fragment = 200)");
          sql("DELETE FROM t WHERE id % 7 = 2");
          otherWriter("t").compact(false);
        });
    sql(MERGE);

    assertThat(rows("SELECT name, count(*), count_if(id % 7 = 1) FROM t GROUP BY name"))
        .containsExactly("[new,86,86]", "[old,342,0]");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itAlsoFindsThoseThatSparkHasSorted(boolean stableIds) {
    create(stableIds);
    sql(
        "ALTER TABLE t SET TBLPROPERTIES ('lance.sort.columns' = 'id DESC', 'lance.partition.spec'"
            + " = 'bucket(3, id)')");
    meanwhile(() -> sql("OPTIMIZE t"));
    sql(MERGE);

    assertThat(rows("SELECT name, count(*), count_if(id % 7 = 1) FROM t GROUP BY name"))
        .containsExactly("[new,86,86]", "[old,428,0]");
  }

  @Test
  void aRowThatCannotBeToldFromAnotherIsAConflict() {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('lance.sort.columns' = 'x') AS SELECT 1 AS x FROM range(0,"
            + " 4, 1, 2)");
    TableRef base = latest();
    RowDeletions one = new RowDeletions();
    one.add(1L);
    sql("OPTIMIZE t");

    assertFails(
        Commit.changingRows(base).delete(one, SparkJobs.active())::send, "deleted or moved");
  }

  @Test
  void aRowThatWasDeletedBeforeTheCompactionIsAConflict() {
    create(false);
    meanwhile(
        () -> {
          sql("DELETE FROM t WHERE id = 8");
          sql("OPTIMIZE t");
        });

    assertRefused(MERGE, "deleted or moved some of the same rows");
  }

  @Test
  void aCompactionThatReordersRowsIsAConflict() {
    create(false);
    meanwhile(
        () -> {
          TableRef base = latest();
          WrittenFragments reversed =
              FragmentJob.run(
                  spark.createDataFrame(
                      sql("SELECT * FROM t ORDER BY id DESC").collectAsList(),
                      spark.table("t").schema()),
                  1,
                  WriteTarget.appending(
                      TableMetadata.of("t", base.read(Snapshot::definition)), base),
                  WriteSpec.FileLimits.DEFAULT);
          RewriteGroup group =
              RewriteGroup.builder()
                  .oldFragments(List.copyOf(base.read(Snapshot::fragmentMetadata).values()))
                  .newFragments(reversed.metadata())
                  .build();
          Commit.applying(base, Rewrite.builder().groups(List.of(group)).build()).send();
        });

    assertRefused(MERGE, "deleted or moved some of the same rows");
    assertThat(rows("SELECT name, count(*) FROM t GROUP BY name")).containsExactly("[old,514]");
  }
}
