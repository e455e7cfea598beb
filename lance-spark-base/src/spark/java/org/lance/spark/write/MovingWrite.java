package org.lance.spark.write;

import java.util.List;
import org.apache.spark.sql.catalyst.util.RowDeltaUtils;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.lance.spark.config.WriteOptions;
import org.lance.spark.core.store.schema.Columns;

/** The write of an UPDATE or a MERGE that deletes the changed rows, and adds them anew. */
public final class MovingWrite extends LanceWrite {
  private final boolean keepsRowIds;
  private final String remark;

  /** Creates the write. {@code remark} follows the table's name in EXPLAIN. */
  public MovingWrite(WriteTarget target, WriteOptions options, String remark) {
    super(target, options);
    this.keepsRowIds = target.table().definition().stableRowIds();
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
        ? orderWithinKeys(List.of(RowDeltaUtils.OPERATION_COLUMN()), List.of(Columns.ROW_ID))
        : super.requiredOrdering();
  }
}
