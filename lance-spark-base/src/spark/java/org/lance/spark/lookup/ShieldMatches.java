package org.lance.spark.lookup;

import static java.util.stream.Collectors.toCollection;

import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StringType;
import org.lance.spark.catalyst.CachedResults;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.MatchFunction;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.catalyst.Selection;

/** Keeps Spark from parting a {@link MatchFunction} from its table before it is looked up. */
final class ShieldMatches extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    List<LogicalPlan> nodes = Relations.nodesOf(plan);
    Set<String> matched =
        nodes.stream()
            .flatMap(LookUpMatches::callsIn)
            .flatMap(ShieldMatches::namesIn)
            .collect(toCollection(HashSet::new));
    if (matched.isEmpty()) {
      return plan;
    }
    addOtherNames(matched, nodes);
    return CachedResults.normalize(
        plan,
        node -> LookUpMatches.callsIn(node).findAny().isPresent(),
        node -> shield(node, matched));
  }

  private static LogicalPlan shield(LogicalPlan node, Set<String> matched) {
    if (LanceTableHandle.of(node).isPresent()) {
      return Scala.toJava(node.output()).stream()
              .flatMap(ShieldMatches::namesIn)
              .anyMatch(matched::contains)
          ? Relations.uncached(node)
          : node;
    }
    boolean comparesMatch =
        node.expressions()
            .exists(
                each ->
                    each.exists(
                        part ->
                            part instanceof BinaryComparison
                                && part.exists(call -> MatchFunction.of(call).isPresent())));
    return node.transformExpressionsUp(
        Scala.rewrite(
            part ->
                part instanceof EqualTo equal && misleads(equal, matched, comparesMatch)
                    ? equal.mapChildren(side -> new Concat(Scala.listOf(side)))
                    : part));
  }

  /**
   * From a = b Spark infers that a match of a holds for b, which has another index or none. Inside
   * a comparison, it puts a constant b in a's place.
   */
  private static boolean misleads(EqualTo equal, Set<String> matched, boolean comparesMatch) {
    Expression sides =
        equal.mapChildren(
            side -> side instanceof OuterReference outer ? (Expression) outer.e() : side);
    DataType type = equal.left().dataType();
    return (type instanceof StringType || type instanceof ArrayType)
        && sides
            .children()
            .forall(side -> side instanceof Attribute || (comparesMatch && side.foldable()))
        && namesIn(sides).anyMatch(matched::contains);
  }

  /**
   * Adds the names that the columns have before and after a renaming. A name too many is harmless.
   */
  private static void addOtherNames(Set<String> names, List<LogicalPlan> nodes) {
    List<List<String>> synonyms =
        nodes.stream()
            .flatMap(node -> Scala.toJava(node.expressions()).stream())
            .filter(
                each -> each instanceof Alias alias && Selection.pathOf(alias.child()).isPresent())
            .map(
                alias ->
                    Stream.concat(namesIn(alias), namesIn(((Alias) alias).toAttribute())).toList())
            .toList();
    for (int known = 0; known < names.size(); ) {
      known = names.size();
      synonyms.stream()
          .filter(same -> !Collections.disjoint(same, names))
          .toList()
          .forEach(names::addAll);
    }
  }

  private static Stream<String> namesIn(Expression expression) {
    return Scala.toJava(expression.references()).stream()
        .map(column -> column.name().toLowerCase(Locale.ROOT));
  }
}
