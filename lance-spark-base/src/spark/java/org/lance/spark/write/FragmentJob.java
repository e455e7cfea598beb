package org.lance.spark.write;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.catalyst.SerializedValue;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.convert.PartitionSpecs;
import org.lance.spark.convert.SortColumns;
import org.lance.spark.core.partition.TableLayout;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.write.WriteSpec;
import scala.reflect.ClassTag$;

/** Writes rows as fragments of a table, and leaves the commit to the caller. */
public final class FragmentJob {
  private FragmentJob() {}

  /**
   * Writes rows of the table again, with their ids if those are stable. All rows of a partition key
   * go to one task. An unpartitioned table gets about one task for each full fragment, each with
   * its own range of the sort columns.
   */
  public static WrittenFragments run(
      Dataset<Row> rows, long rowCount, WriteTarget target, WriteSpec.FileLimits limits) {
    WriterFactory writers =
        WriterFactory.of(target, new WriteOptions(CaseInsensitiveStringMap.empty()), limits);
    TableLayout layout = target.table().layout();
    List<Column> keys = List.of(PartitionSpecs.keyColumns(layout.spec(), rows));
    List<Column> sorted =
        layout.order().stream().map(key -> SortColumns.toColumn(key, rows)).toList();
    List<Column> order = new ArrayList<>(keys);
    order.addAll(sorted);
    Dataset<Row> arranged = rows;
    if (writers.keepsRowIds()) {
      Column id = rows.metadataColumn(Columns.ROW_ID);
      arranged = rows.select(rows.col("*"), id, rows.metadataColumn(Columns.UPDATED_AT));
      order.add(id);
    }
    int tasks = (int) (rowCount / limits.rowsPerFile() + 1);
    if (keys.isEmpty() && sorted.isEmpty()) {
      arranged = arranged.coalesce(tasks);
    } else {
      arranged =
          (keys.isEmpty()
                  ? arranged.repartitionByRange(tasks, sorted.toArray(Column[]::new))
                  : arranged.repartition(keys.toArray(Column[]::new)))
              .sortWithinPartitions(order.toArray(Column[]::new));
    }
    return TaskWriter.Result.merge(
            new JavaRDD<>(
                    arranged.queryExecution().toRdd(),
                    ClassTag$.MODULE$.<InternalRow>apply(InternalRow.class))
                .mapPartitions(part -> List.of(write(part, writers)).iterator())
                .collect())
        .written();
  }

  private static SerializedValue write(Iterator<InternalRow> rows, WriterFactory writers) {
    try (TaskWriter writer = new TaskWriter(writers)) {
      try {
        rows.forEachRemaining(
            writers.keepsRowIds()
                ? row ->
                    writer.move(
                        row, row.getLong(row.numFields() - 2), row.getLong(row.numFields() - 1))
                : writer::insert);
        return writer.commit();
      } catch (RuntimeException e) {
        writer.abort();
        throw e;
      }
    }
  }
}
