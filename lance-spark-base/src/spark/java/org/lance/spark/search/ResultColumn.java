package org.lance.spark.search;

import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.core.store.schema.Columns;

/** The columns that a search can add to the table's. */
enum ResultColumn {
  DISTANCE("_distance"),
  SCORE("_score"),
  RELEVANCE("_relevance_score"),
  ROW_ID(Columns.ROW_ID);

  private final String label;

  ResultColumn(String label) {
    this.label = label;
  }

  /** Returns those that a function always returns. */
  static List<ResultColumn> valuesOf(SearchFunction function) {
    return switch (function) {
      case VECTOR_SEARCH -> List.of(DISTANCE);
      case SEARCH -> List.of(SCORE);
      case HYBRID_SEARCH -> List.of(DISTANCE, SCORE, RELEVANCE);
    };
  }

  /** Returns a result's values, in the order of these constants. */
  static InternalRow rowOf(Page.Result result) {
    return new GenericInternalRow(
        new @Nullable Object[] {
          result.distance(), result.score(), (float) result.relevance(), result.rowId()
        });
  }

  boolean isNamed(String name) {
    return ColumnNames.same(label, name);
  }

  Attribute newAttribute() {
    return DataTypeUtils.toAttribute(
        DataTypes.createStructField(
            label, this == ROW_ID ? DataTypes.LongType : DataTypes.FloatType, true));
  }
}
