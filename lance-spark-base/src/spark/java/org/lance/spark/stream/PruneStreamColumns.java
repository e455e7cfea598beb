package org.lance.spark.stream;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.connector.read.Scan;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.Selection;

/** Makes each batch of a stream read only the columns that it uses. Spark does so for no stream. */
public final class PruneStreamColumns extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.exists(LogicalPlan::isStreaming) ? prune(plan) : plan;
  }

  private static LogicalPlan prune(LogicalPlan node) {
    Selection selection = Selection.of(node);
    LogicalPlan source = selection.source();
    // The node's class and the order of its arguments differ among Sparks.
    List<Object> arguments = new ArrayList<>(Scala.toJava(source.productIterator().toList()));
    Optional<LanceStream> stream =
        arguments.stream()
            .filter(LanceStream.class::isInstance)
            .map(LanceStream.class::cast)
            .findAny();
    if (stream.isEmpty()) {
      return node.mapChildren(PruneStreamColumns::prune);
    }
    List<Attribute> used =
        Scala.toJava(source.output()).stream()
            .filter(
                column ->
                    node.outputSet().contains(column)
                        || node.exists(
                            above -> above.references().contains(column) && !above.equals(source)))
            .toList();
    LanceStream pruned = stream.get().reading(DataTypeUtils.fromAttributes(Scala.list(used)));
    arguments.replaceAll(
        argument -> {
          if (argument instanceof LanceStream || argument instanceof Scan) {
            return argument instanceof Scan ? pruned.asScan() : pruned;
          }
          return source.output().equals(argument) ? Scala.list(used) : argument;
        });
    return withLeaf(node, source.makeCopy(arguments.toArray()));
  }

  private static LogicalPlan withLeaf(LogicalPlan node, LogicalPlan leaf) {
    return node.children().isEmpty() ? leaf : node.mapChildren(child -> withLeaf(child, leaf));
  }
}
