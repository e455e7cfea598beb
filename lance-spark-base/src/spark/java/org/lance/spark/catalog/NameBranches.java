package org.lance.spark.catalog;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.config.StorageOptions;
import org.lance.spark.convert.ColumnNames;

/**
 * Turns the option {@code branch} into the name {@code <table>.branch_<name>}, before Spark finds
 * the table. Spark 4 gives every mention of a name in a statement the options of the first.
 */
public final class NameBranches extends Rule<LogicalPlan> {
  private static final String OPTION = "branch";

  private final SparkSession spark;

  public NameBranches(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.resolveOperators(
        Scala.rewrite(
            node ->
                node instanceof UnresolvedRelation table && table.options().containsKey(OPTION)
                    ? renamed(table)
                    : node));
  }

  private LogicalPlan renamed(UnresolvedRelation table) {
    LogicalPlan found =
        spark
            .table(
                Scala.toJava(table.multipartIdentifier()).stream()
                    .map(ColumnNames::quoted)
                    .collect(joining(".")))
            .queryExecution()
            .analyzed();
    while (found instanceof SubqueryAlias || Relations.isCharPadding(found)) {
      found = found.children().head();
    }
    Optional<LanceTableHandle> lance = LanceTableHandle.of(found);
    if (lance.isEmpty()
        || !(found instanceof DataSourceV2Relation relation)
        || relation.catalog().isEmpty()) {
      return table;
    }
    // Called only for its error, which names a missing branch.
    StorageOptions.onBranch(lance.get().location(), table.options());
    Identifier stored = relation.identifier().get();
    List<String> name = new ArrayList<>(List.of(relation.catalog().get().name()));
    name.addAll(List.of(stored.namespace()));
    name.addAll(List.of(stored.name(), CatalogTables.BRANCH_PREFIX + table.options().get(OPTION)));
    Map<String, String> others = new HashMap<>(table.options().asCaseSensitiveMap());
    others.keySet().removeIf(OPTION::equalsIgnoreCase);
    LogicalPlan branch =
        new UnresolvedRelation(
            Scala.list(name), new CaseInsensitiveStringMap(others), table.isStreaming());
    branch.copyTagsFrom(table);
    return branch;
  }
}
