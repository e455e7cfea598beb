package org.lance.spark.backfill;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.config.ReadOptions;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.core.store.column.ColumnRewrite;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Snapshot;

/**
 * Checks that a backfill's addresses are those of its table. A branch, another table or a version
 * from before an overwrite gives the same addresses to other rows.
 */
final class AddressOrigin {
  private AddressOrigin() {}

  static void require(Snapshot table, LogicalPlan values) {
    List<LogicalPlan> nodes = Relations.nodesOf(values);
    Set<ExprId> origins = new HashSet<>();
    Scala.toJava(values.output()).stream()
        .filter(column -> ColumnNames.same(column.name(), Columns.ROW_ADDRESS))
        .forEach(column -> origins.add(column.exprId()));
    for (LogicalPlan node : nodes) {
      for (Expression computed : Scala.toJava(node.expressions())) {
        if (computed instanceof Alias alias && origins.contains(alias.exprId())) {
          Scala.toJava(alias.references()).forEach(source -> origins.add(source.exprId()));
        }
      }
      for (int i = 0; node instanceof Union && i < node.output().size(); i++) {
        for (LogicalPlan side : Scala.toJava(node.children())) {
          if (origins.contains(node.output().apply(i).exprId())) {
            origins.add(side.output().apply(i).exprId());
          }
        }
      }
      if (LanceTableHandle.of(node).isPresent()
          && node.output()
              .exists(
                  column ->
                      column.name().equals(Columns.ROW_ADDRESS)
                          && origins.contains(column.exprId()))) {
        try (Snapshot origin = open((DataSourceV2Relation) node)) {
          ColumnRewrite.requireSameAddresses(origin, table);
        }
      }
    }
  }

  private static Snapshot open(DataSourceV2Relation relation) {
    LanceTableHandle table = (LanceTableHandle) relation.table();
    ReadOptions options = new ReadOptions(relation.options());
    return table.pin(options).open(options.locate(table.location()));
  }
}
