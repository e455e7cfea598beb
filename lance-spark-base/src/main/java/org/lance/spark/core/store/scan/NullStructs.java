package org.lance.spark.core.store.scan;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Snapshot;

/**
 * Repairs the structs of a filtered scan. Lance reads a struct's narrow fields before its wide
 * ones, and when it joins them, a struct that is NULL in a whole batch becomes a struct of NULLs.
 */
final class NullStructs {
  private NullStructs() {}

  /** Whether a field is a struct that Lance may read in two steps. */
  static boolean areAtRiskIn(Field field) {
    return field.getType() instanceof ArrowType.Struct
        && !Columns.isBlob(field)
        && (field.getChildren().size() > 1
            || field.getChildren().stream().anyMatch(NullStructs::areAtRiskIn));
  }

  /** Repairs some columns of a batch that has row ids. */
  static void repair(Snapshot snapshot, VectorSchemaRoot batch, List<ColumnPath> columns) {
    for (ColumnPath column : columns) {
      FieldVector scanned = batch.getVector(LanceNames.inProjection(column));
      if (isInDoubt(scanned)) {
        // A fetch reads in one step.
        long[] ids = Longs.of(batch.getVector(Columns.ROW_ID));
        try (FetchedRows fetched = new FetchedRows(snapshot, ids, List.of(column))) {
          copyNulls(
              (FieldVector) PrunedStructs.find(fetched.batch().getFieldVectors(), column), scanned);
        }
      }
    }
  }

  private static boolean isInDoubt(FieldVector vector) {
    return vector instanceof StructVector struct
        && !isAllNull(struct)
        && (holdsNoValue(struct)
            || struct.getChildrenFromFields().stream().anyMatch(NullStructs::isInDoubt));
  }

  private static boolean holdsNoValue(FieldVector vector) {
    return isAllNull(vector)
        || (vector instanceof StructVector
            && vector.getChildrenFromFields().stream().allMatch(NullStructs::holdsNoValue));
  }

  private static boolean isAllNull(FieldVector vector) {
    return vector.isNull(0) && vector.getNullCount() == vector.getValueCount();
  }

  private static void copyNulls(FieldVector from, FieldVector to) {
    if (to instanceof StructVector struct) {
      IntStream.range(0, from.getValueCount()).filter(from::isNull).forEach(struct::setNull);
      for (FieldVector field : struct.getChildrenFromFields()) {
        copyNulls(((StructVector) from).getChild(field.getName()), field);
      }
    }
  }
}
