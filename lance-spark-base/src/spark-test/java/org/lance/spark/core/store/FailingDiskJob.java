package org.lance.spark.core.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.assertj.core.util.Throwables;
import org.lance.Dataset;
import org.lance.Ref;
import org.lance.Tag;
import org.lance.index.Index;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.Query;
import org.lance.ipc.ScanOptions;
import org.lance.spark.testing.ChildSpark;
import org.lance.spark.testing.FailingDisk;
import org.lance.spark.testing.OtherWriter;

/** The child JVM of {@link FailingDiskTest}. It runs each statement once for each of its writes. */
final class FailingDiskJob {
  private static final String ROWS =
      "SELECT id, int(id % 2) AS k, array(id, id) AS l, array(float(id), 1F) AS v FROM range";

  private static final String STREAM = "a stream";

  static final List<String> STATEMENTS =
      List.of(
          "INSERT INTO $t " + ROWS + "(900, 910, 1, 1)",
          "INSERT OVERWRITE $t " + ROWS + "(900, 910, 1, 1)",
          "UPDATE $t SET k = 7 WHERE id = 5",
          "DELETE FROM $t WHERE id = 5",
          "MERGE INTO $t t USING ("
              + ROWS
              + "(55, 65, 1, 1)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET k = 7 WHEN NOT"
              + " MATCHED THEN INSERT *",
          "OPTIMIZE $t",
          "ALTER TABLE $t CREATE INDEX by_k USING bitmap (k)",
          "ALTER TABLE $t CREATE INDEX by_v USING ivf_flat (v) WITH (num_partitions = 1)",
          "ALTER TABLE $t OPTIMIZE INDEX by_id",
          "ALTER TABLE $t CREATE TAG kept",
          "ALTER TABLE $t ADD COLUMN added INT",
          "ALTER TABLE $t ADD COLUMNS added FROM filling",
          "ALTER TABLE $t UPDATE COLUMNS l FROM filling",
          "ALTER TABLE $t ALTER COLUMN k TYPE BIGINT",
          "ALTER TABLE $t CREATE BRANCH b",
          STREAM,
          "RESTORE TABLE $t TO VERSION AS OF 1");

  private final FailingDisk disk = new FailingDisk();
  private final Path original = disk.folder().resolve("original");
  private final SparkSession spark = ChildSpark.start();
  private int copies;

  private FailingDiskJob() throws IOException {}

  public static void main(String[] arguments) throws IOException {
    FailingDiskJob job = new FailingDiskJob();
    job.createOriginal();
    for (String statement : STATEMENTS) {
      try {
        System.out.println("survives " + job.failEachWrite(statement) + " faults: " + statement);
      } catch (AssertionError | RuntimeException e) {
        System.out.println("is damaged by " + statement + ": " + e.toString().replace('\n', ' '));
      }
    }
    job.spark.stop();
  }

  private void createOriginal() {
    spark.sql("CREATE TABLE lance.arriving AS " + ROWS + "(900, 910, 1, 1)");
    run(
        "CREATE TABLE $t TBLPROPERTIES ('v.arrow.fixed-size-list.size' = 2) AS "
            + ROWS
            + "(0, 40, 1, 2)",
        original);
    run("ALTER TABLE $t CREATE INDEX by_id USING btree (id)", original);
    run("INSERT INTO $t " + ROWS + "(40, 60, 1, 1)", original);
    run("ALTER TABLE $t SET TBLPROPERTIES ('lance.zonemap.columns' = 'k')", original);
  }

  /** Returns the number of faults. */
  private int failEachWrite(String statement) throws IOException {
    List<Object> before = stateOf(original);
    Path undisturbed = copy();
    run(statement, undisturbed);
    List<Object> after = stateOf(undisturbed);

    for (int faults = 0; ; faults++) {
      Path table = copy();
      boolean succeeded = true;
      disk.failWrite(faults / 2 + 1, faults % 2 == 1);
      try {
        run(statement, table);
      } catch (Exception e) {
        succeeded = false;
        assertThat(Throwables.getStackTrace(e))
            .containsAnyOf("No space left on device", "disk has room");
      }
      if (!disk.heal()) {
        return faults;
      }
      List<Object> state = stateOf(table);
      assertThat(state).as("after fault %d", faults).isEqualTo(succeeded ? after : before);
      run("VACUUM $t WITH (before_version = 1000, delete_unverified = true)", table);
      assertThat(stateOf(table)).as("after fault %d and VACUUM", faults).isEqualTo(state);
    }
  }

  private Path copy() throws IOException {
    Path table = disk.folder().resolve("copy" + copies++);
    FileUtils.copyDirectory(original.toFile(), table.toFile());
    return table;
  }

  private void run(String statement, Path table) {
    String name = "lance.`" + table + "`";
    if (statement.equals(STREAM)) {
      streamInto(name);
      return;
    }
    if (statement.endsWith("filling")) {
      spark
          .sql("SELECT _rowaddr, id AS added, array(-id) AS l FROM " + name + " WHERE id > 45")
          .createOrReplaceTempView("filling");
    }
    spark.sql(statement.replace("$t", name)).collectAsList();
  }

  private void streamInto(String table) {
    try {
      spark
          .readStream()
          .table("lance.arriving")
          .writeStream()
          .trigger(Trigger.AvailableNow())
          .option("checkpointLocation", "checkpoint" + copies)
          .toTable(table)
          .awaitTermination();
    } catch (StreamingQueryException | TimeoutException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The rows and tags, and a lookup through each index, as lance-core alone reads them. */
  private static List<Object> stateOf(Path table) {
    OtherWriter reader = new OtherWriter(table.toString());
    return List.of(
        reader.scan().stream().map(Row::toString).sorted().toList(),
        reader.call(FailingDiskJob::lookups));
  }

  private static List<Object> lookups(Dataset table) {
    table.getIndexes().stream().map(Index::name).forEach(table::getIndexStatistics);
    Query nearest = new Query.Builder().setColumn("v").setKey(new float[] {5, 1}).setK(3).build();
    try (LanceScanner search = table.newScan(new ScanOptions.Builder().nearest(nearest).build());
        ArrowReader neighbours = search.scanBatches()) {
      neighbours.loadNextBatch();
      return List.of(
          table.tags().list().stream().map(Tag::getName).toList(),
          table.branches().list().stream().map(branch -> rowsOn(table, branch.getName())).toList(),
          table.countRows("id < 50"),
          table.countRows("k = 1"),
          neighbours.getVectorSchemaRoot().getRowCount());
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  private static long rowsOn(Dataset table, String branch) {
    try (Dataset latest = table.checkout(Ref.ofBranch(branch))) {
      return latest.countRows();
    }
  }
}
