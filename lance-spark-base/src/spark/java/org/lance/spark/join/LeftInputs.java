package org.lance.spark.join;

import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.lance.spark.catalyst.Aliases;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.join.match.JoinKey;

/**
 * What the join's operator needs of a left row: its query, and then its keys.
 *
 * @param plan the left side, with any of those that are computed as further columns. The columns
 *     that they come from can then be pruned
 */
public record LeftInputs(LogicalPlan plan, List<Expression> values) {
  public static LeftInputs of(LogicalPlan left, Attribute vector, List<JoinKey> keys) {
    List<NamedExpression> inputs =
        Stream.concat(Stream.of(JoinColumns.query(vector, keys)), keys.stream().map(JoinKey::left))
            .<NamedExpression>map(
                value ->
                    value instanceof Attribute column ? column : Aliases.named(value, "join_input"))
            .toList();
    List<NamedExpression> computed = inputs.stream().filter(Alias.class::isInstance).toList();
    return new LeftInputs(
        computed.isEmpty()
            ? left
            : new Project(
                Scala.<NamedExpression>concat(Scala.toJava(left.output()), computed), left),
        inputs.stream().<Expression>map(NamedExpression::toAttribute).toList());
  }
}
