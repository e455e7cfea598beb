package org.lance.spark.core.store.write;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.FragmentMetadata;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.HalfFloats;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.zone.RowRange;

/**
 * Decodes the nested columns of newly written files. Lance acknowledges some shapes of lists and
 * NULLs that it cannot read afterwards, and no one knows them all.
 */
public final class ReadBack {
  private ReadBack() {}

  /** Whether a column is a list, a vector, a map or a struct that this JVM can decode. */
  public static boolean appliesTo(Field column) {
    return !column.getChildren().isEmpty() && isDecodable(column);
  }

  private static boolean isDecodable(Field field) {
    return !Columns.isBlob(field)
        && (HalfFloats.isSupported() || !HalfFloats.isHalf(field))
        && field.getChildren().stream().allMatch(ReadBack::isDecodable);
  }

  /**
   * Throws unless the columns of every fragment can be read.
   *
   * @param batchRows how many rows of these columns may be decoded at once
   */
  public static void require(
      TableLocation table,
      Schema schema,
      List<FragmentMetadata> fragments,
      Collection<String> columns,
      int batchRows) {
    if (columns.isEmpty()) {
      return;
    }
    for (FragmentMetadata fragment : fragments) {
      UncommittedFile file = new UncommittedFile(table, schema, fragment);
      List<RowRange> sections = file.sections();
      for (String column : columns) {
        try {
          // Pages end where the written batches did. An odd size reads across them, as queries
          // will.
          long rows = file.decode(column, sections, batchRows | 1);
          if (rows != fragment.getPhysicalRows()) {
            throw new IOException(rows + " rows came back, of " + fragment.getPhysicalRows());
          }
        } catch (Exception e) {
          throw new StoreException.Damaged(
              "Lance cannot read back the column "
                  + column
                  + " that it wrote for the table at "
                  + table
                  + ", so nothing was committed. If a vector has only NULL elements, write a NULL"
                  + " vector instead. Lance says: "
                  + Failures.messageOf(e),
              e);
        }
      }
    }
  }
}
