package org.lance.spark.write;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser$;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructField;
import org.lance.spark.catalyst.Aliases;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.config.SparkVersion;
import org.lance.spark.convert.ColumnNames;

/** Gives the columns that an INSERT leaves out their DEFAULT, as Spark itself does from 4.1 on. */
public final class FillOmittedColumns extends Rule<LogicalPlan> {
  // The positions of InsertIntoStatement's arguments, whose number differs among Sparks.
  private static final int COLUMNS = 2;
  private static final int QUERY = 3;

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (SparkVersion.RUNNING.fillsOmittedColumns()) {
      return plan;
    }
    return plan.resolveOperators(
        Scala.rewrite(
            node ->
                node instanceof InsertIntoStatement insert
                        && (insert.byName() || insert.userSpecifiedCols().nonEmpty())
                        && insert.query().resolved()
                        && LanceTableHandle.of(insert.table()).isPresent()
                    ? filled(insert)
                    : node));
  }

  private static LogicalPlan filled(InsertIntoStatement insert) {
    List<String> named = Scala.toJava(insert.userSpecifiedCols());
    List<String> given =
        new ArrayList<>(insert.byName() ? List.of(insert.query().schema().fieldNames()) : named);
    given.addAll(Scala.toJavaMap(insert.partitionSpec()).keySet());
    List<NamedExpression> omitted = new ArrayList<>();
    for (StructField column : insert.table().schema().fields()) {
      scala.Option<String> value = column.getCurrentDefaultValue();
      if (given.stream().noneMatch(name -> ColumnNames.same(name, column.name()))
          && (value.isDefined()
              || (column.nullable() && SQLConf.get().useNullsForMissingDefaultColumnValues()))) {
        omitted.add(
            Aliases.named(
                new Cast(
                    CatalystSqlParser$.MODULE$.parseExpression(value.getOrElse(() -> "NULL")),
                    column.dataType(),
                    scala.Option.empty()),
                column.name()));
      }
    }
    if (omitted.isEmpty() || (!insert.byName() && named.size() != insert.query().output().size())) {
      return insert;
    }
    Object[] arguments = Scala.toJava(insert.productIterator().toList()).toArray();
    if (!insert.byName()) {
      arguments[COLUMNS] =
          Scala.concat(named, omitted.stream().map(NamedExpression::name).toList());
    }
    arguments[QUERY] =
        new Project(Scala.concat(Scala.toJava(insert.query().output()), omitted), insert.query());
    return insert.makeCopy(arguments);
  }
}
