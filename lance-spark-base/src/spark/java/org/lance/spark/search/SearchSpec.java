package org.lance.spark.search;

import java.io.Serializable;
import java.util.List;
import java.util.function.LongPredicate;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.core.store.vector.ChosenRows;

/**
 * Everything that a search's tasks need to know.
 *
 * @param chosen if not null, the rows that pass the filter, of which Lance cannot apply all
 * @param stored the table's columns that are fetched for a result
 * @param columns the result's columns before the {@link ResultColumn}s, over {@code stored}
 */
record SearchSpec(
    SearchFunction function,
    PlannedScan rows,
    @Nullable ChosenRows chosen,
    @Nullable VectorSide vector,
    @Nullable TextSide text,
    Page page,
    List<Attribute> stored,
    List<Expression> columns)
    implements Serializable {

  /** Returns the filter's test of a row id, as far as Spark has evaluated it. */
  LongPredicate isChosen() {
    return chosen == null ? rowId -> true : chosen.ids()::contains;
  }

  List<Attribute> fetched() {
    return stored.stream()
        .filter(column -> columns.stream().anyMatch(each -> each.references().contains(column)))
        .toList();
  }

  /** The search as EXPLAIN shows it. */
  @Override
  public String toString() {
    return function
        + ", "
        + page
        + ", table: "
        + rows.snapshot().location()
        + ", version: "
        + rows.snapshot().version()
        + ", filter: "
        + rows.filter().describe()
        + (chosen == null ? "" : ", evaluated by Spark: " + chosen)
        + (vector == null ? "" : ", vectors: [" + vector + "]")
        + (text == null ? "" : ", text index: " + text.indexes())
        + ", fetch: "
        + fetched().stream().map(Attribute::name).toList();
  }
}
