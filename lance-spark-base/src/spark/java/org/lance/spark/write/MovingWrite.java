package org.lance.spark.write;

import java.util.List;
import org.apache.spark.sql.catalyst.util.RowDeltaUtils;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.core.store.schema.Columns;

/** The write of an UPDATE or a MERGE that deletes the changed rows, and adds them anew. */
public final class MovingWrite extends LanceWrite {
  private final boolean keepsRowIds;
  private final boolean sortsById;
  private final String remark;

  /**
   * Creates the write.
   *
   * @param rows has the metadata columns too, if the statement names one
   * @param remark follows the table's name in EXPLAIN
   */
  public MovingWrite(WriteTarget target, WriteOptions options, StructType rows, String remark) {
    super(target, options);
    this.keepsRowIds = target.table().definition().stableRowIds();
    // Spark cannot sort by a name that two of its columns have.
    this.sortsById = rows.getFieldIndex(Columns.ROW_ID).isEmpty();
    this.remark = remark;
  }

  @Override
  public String description() {
    return super.description() + remark;
  }

  /** This parts the new rows from those with ids, which the manifest stores best in order. */
  @Override
  public SortOrder[] requiredOrdering() {
    return keepsRowIds
        ? orderWithinKeys(
            List.of(RowDeltaUtils.OPERATION_COLUMN()),
            sortsById ? List.of(Columns.ROW_ID) : List.of())
        : super.requiredOrdering();
  }
}
