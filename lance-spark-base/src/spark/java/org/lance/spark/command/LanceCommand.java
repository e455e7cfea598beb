package org.lance.spark.command;

import static java.util.stream.Collectors.joining;

import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.command.LeafRunnableCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.LogicalNode;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.convert.ColumnNames;
import org.lance.spark.core.store.StoredTable;
import org.lance.spark.core.store.TableLocation;

/** A statement about one Lance table, run on the driver. */
abstract class LanceCommand extends LogicalNode implements LeafRunnableCommand {
  private final scala.collection.immutable.List<Attribute> output;

  LanceCommand(StructType result) {
    this.output = Scala.list(Scala.toJava(DataTypeUtils.toAttributes(result)));
  }

  /** Resolves the name as a query would, in the current catalog and namespace. */
  static TableLocation locate(SparkSession spark, List<String> name) {
    LogicalPlan plan =
        spark
            .table(name.stream().map(ColumnNames::quoted).collect(joining(".")))
            .queryExecution()
            .analyzed();
    while (plan instanceof SubqueryAlias || plan instanceof View) {
      plan = plan.children().head();
    }
    if (plan instanceof DataSourceV2Relation relation
        && relation.table() instanceof StoredTable table) {
      return table.location();
    }
    throw new IllegalArgumentException(String.join(".", name) + " is not a Lance table.");
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return output;
  }

  @Override
  public AttributeSet producedAttributes() {
    return outputSet();
  }

  @Override
  public scala.collection.immutable.List<LogicalPlan> children() {
    return Scala.list(List.of());
  }

  @Override
  protected LogicalPlan withChildren(List<LogicalPlan> children) {
    return this;
  }

  @Override
  public scala.collection.immutable.List<scala.Enumeration.Value> nodePatterns() {
    return Scala.listOf(TreePattern.COMMAND());
  }

  /** The setter of a field in the trait Command, under Scala 2.12. */
  @SuppressWarnings("MissingOverride")
  public void org$apache$spark$sql$catalyst$plans$logical$Command$_setter_$nodePatterns_$eq(
      scala.collection.Seq<scala.Enumeration.Value> patterns) {}

  /** The same under Scala 2.13. */
  @SuppressWarnings("MissingOverride")
  public void org$apache$spark$sql$catalyst$plans$logical$Command$_setter_$nodePatterns_$eq(
      scala.collection.immutable.Seq<scala.Enumeration.Value> patterns) {}
}
