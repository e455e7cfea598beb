package org.lance.spark.search;

import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.v2.V2ScanRelationPushDown;
import org.lance.spark.catalyst.LogicalNode;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.Selection;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.join.RightSide;

/**
 * A search whose table is still a child, so that Spark prunes its columns, simplifies its filter
 * and sees it for lineage and caches.
 */
public final class PendingSearch extends LogicalNode {
  /** The properties of the search that the optimizer does not change. Columns are as stored. */
  record Shape(SearchCall call, Optional<String> vectorColumn, List<ColumnPath> textColumns) {}

  private final LogicalPlan rows;
  private final scala.collection.immutable.List<Attribute> added;
  private final Shape shape;

  /** Creates a search. {@code added} has an attribute for each {@link ResultColumn}. */
  public PendingSearch(
      LogicalPlan rows, scala.collection.immutable.List<Attribute> added, Shape shape) {
    this.rows = rows;
    this.added = added;
    this.shape = shape;
  }

  @Override
  protected List<Object> elements() {
    return List.of(rows, added, shape);
  }

  @Override
  public scala.collection.immutable.List<LogicalPlan> children() {
    return Scala.listOf(rows);
  }

  @Override
  protected LogicalPlan withChildren(List<LogicalPlan> children) {
    return new PendingSearch(children.get(0), added, shape);
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return Scala.concat(Scala.toJava(rows.output()), Scala.toJava(added));
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply(Scala.<Expression>list(Scala.toJava(added)));
  }

  Attribute attributeOf(ResultColumn column) {
    return added.find(attribute -> column.isNamed(attribute.name())).get();
  }

  /** Pins the table's version, and plans the search of it. */
  LogicalPlan plan(SparkSession spark) {
    if (Selection.of(rows).source() instanceof LocalRelation none && none.data().isEmpty()) {
      return LocalRelation.fromExternalRows(output(), Scala.list(List.of()));
    }
    if (!(RightSide.of(spark, rows, V2ScanRelationPushDown::apply)
        instanceof RightSide.Searchable table)) {
      throw new IllegalArgumentException(
          "The filter of "
              + shape.call.function()
              + ", and the columns of a view that it searches, must not be random or need the rest"
              + " of the query. Apply such a filter to the function's result.");
    }
    SearchCall call = shape.call;
    return new PlannedSearch(
        output(),
        new SearchSpec(
            call.function(),
            table.rows(),
            table.chosen(),
            call.vector()
                .map(
                    vector ->
                        VectorSide.of(spark, table, shape.vectorColumn.orElseThrow(), vector, call))
                .orElse(null),
            call.text()
                .map(
                    text ->
                        TextSide.of(
                            table.rows(), shape.textColumns, text.query(), call.indexedOnly()))
                .orElse(null),
            call.page(),
            table.stored(),
            Scala.toJava(rows.output()).stream().map(table::overStored).toList()));
  }
}
