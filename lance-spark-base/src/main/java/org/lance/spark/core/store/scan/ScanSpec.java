package org.lance.spark.core.store.scan;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.ipc.ScanOptions;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.FilterText;
import org.lance.spark.core.store.schema.LanceNames;

/**
 * The projection, filter and batch size with which a {@link SliceReader} reads its slices.
 *
 * @param columns whole columns, fields inside structs, {@code _rowid} and {@code _rowaddr}
 * @param batchRows the most rows in a batch; where rows are wide, there are fewer
 */
public record ScanSpec(List<ColumnPath> columns, RowFilter filter, int batchRows)
    implements Serializable {
  private static final int BATCHES_READ_AHEAD = 4;
  private static final int ID_BATCH_ROWS = 1 << 16;

  public ScanSpec {
    columns = List.copyOf(columns);
  }

  /** Returns a scan of only row ids or addresses, which reads no columns except the filter's. */
  public static ScanSpec ofIds(RowFilter filter, String... idColumns) {
    return new ScanSpec(
        Arrays.stream(idColumns).map(ColumnPath::of).toList(), filter, ID_BATCH_ROWS);
  }

  public ScanSpec withFilter(RowFilter other) {
    return new ScanSpec(columns, other, batchRows);
  }

  ScanSpec withBatchRows(int rows) {
    return new ScanSpec(columns, filter, rows);
  }

  List<ColumnPath> nestedFields() {
    return columns.stream().filter(ColumnPath::isNested).toList();
  }

  List<ColumnPath> structsAtRisk(Schema schema) {
    return columns.stream()
        .filter(column -> Columns.find(schema, column).filter(NullStructs::areAtRiskIn).isPresent())
        .toList();
  }

  public ScanOptions.Builder options(Schema schema) {
    List<String> stored = new ArrayList<>(columns.stream().map(LanceNames::inProjection).toList());
    // Request row ids for an empty projection, which file format 0.1 cannot scan, and for nested
    // fields, since PrunedStructs needs the ids, as NullStructs does.
    boolean needsIds =
        columns.isEmpty()
            || !nestedFields().isEmpty()
            || (!filter.isNone() && !structsAtRisk(schema).isEmpty());
    ScanOptions.Builder scan =
        new ScanOptions.Builder()
            .withRowId(stored.remove(Columns.ROW_ID) || needsIds)
            .withRowAddress(stored.remove(Columns.ROW_ADDRESS))
            .columns(stored)
            .batchSize(batchRows)
            .batchReadahead(BATCHES_READ_AHEAD)
            .collectStats(true);
    (filter.isNone() ? filter : filter.and(preventLateMaterialization(schema))).applyTo(scan);
    return scan;
  }

  /**
   * Returns an always-true filter that references each column with a list of structs. In a filtered
   * scan, Lance reads a column's narrow fields first and its wide fields later, and loses a list's
   * NULLs when it merges them. It reads the columns that the filter references in one step, which
   * avoids the bug.
   */
  private RowFilter preventLateMaterialization(Schema schema) {
    return new RowFilter(
        FilterText.alwaysTrueReferencing(
            columns.stream()
                .filter(
                    column ->
                        Columns.find(schema, column).filter(ScanSpec::hasListOfStructs).isPresent())
                .toList()),
        true);
  }

  private static boolean hasListOfStructs(Field field) {
    return field.getType() instanceof ArrowType.Struct
        ? field.getChildren().stream().anyMatch(ScanSpec::hasListOfStructs)
        : hasSeveralLeaves(field);
  }

  private static boolean hasSeveralLeaves(Field field) {
    return field.getChildren().size() > 1
        || field.getChildren().stream().anyMatch(ScanSpec::hasSeveralLeaves);
  }

  /** Returns this scan with the row ids too. */
  public ScanSpec withRowIds() {
    return new ScanSpec(
        Stream.concat(columns.stream(), Stream.of(ColumnPath.of(Columns.ROW_ID)))
            .distinct()
            .toList(),
        filter,
        batchRows);
  }
}
