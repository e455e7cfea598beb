package org.lance.spark.read;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.RowLevelOperationTable;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Relations;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.schema.FilterText;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.text.TextMatch;

/**
 * What a scan asks of indexes, beyond the predicates that Spark pushes down.
 *
 * @param matches boolean columns that the scan adds to the table's, by name
 * @param labels a test of arrays that every wanted row passes, and that Spark applies too
 */
public record Lookups(Map<String, TextMatch> matches, Condition labels) {
  static final Lookups NONE = new Lookups(Map.of(), Condition.TRUE);

  /** A table whose scans make some lookups. */
  private record Decorated(Table table, Lookups lookups) implements SupportsRead {
    @Override
    public String name() {
      return table.name();
    }

    @Override
    @SuppressWarnings("deprecation") // Still abstract in Spark 3.5.
    public StructType schema() {
      return table.schema();
    }

    @Override
    public Set<TableCapability> capabilities() {
      return table.capabilities();
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
      return ((LanceScanBuilder) ((SupportsRead) table).newScanBuilder(options)).with(lookups);
    }
  }

  /** Returns those of a node that reads a Lance table, for a query or for a change of its rows. */
  public static Optional<Lookups> of(LogicalPlan node) {
    if (!(node instanceof DataSourceV2Relation relation)) {
      return Optional.empty();
    }
    if (relation.table() instanceof Decorated decorated) {
      return Optional.of(decorated.lookups);
    }
    Table table =
        relation.table() instanceof RowLevelOperationTable change
            ? change.table()
            : relation.table();
    return table instanceof LanceTableHandle ? Optional.of(NONE) : Optional.empty();
  }

  public Lookups withMatch(String name, TextMatch match) {
    Map<String, TextMatch> more = new HashMap<>(matches);
    more.put(name, match);
    return new Lookups(Map.copyOf(more), labels);
  }

  public Lookups withLabels(Condition test) {
    return new Lookups(matches, test);
  }

  public DataSourceV2Relation addedTo(DataSourceV2Relation relation) {
    Table plain = relation.table() instanceof Decorated old ? old.table : relation.table();
    return Relations.withTable(relation, new Decorated(plain, this));
  }

  /** Adds to a condition the tests of labels that indexes can answer. */
  Condition narrow(Condition pushed, Snapshot table) {
    List<Condition> terms = labels instanceof Condition.And and ? and.terms() : List.of(labels);
    Condition all =
        Condition.and(
            Stream.concat(
                    Stream.of(pushed),
                    terms.stream()
                        .filter(term -> term.leaves().allMatch(leaf -> isIndexed(leaf, table))))
                .toList());
    return all.equals(pushed)
            || (FilterText.of(all, table.schema()).isPresent()
                && RowFilter.of(all, table, true).useIndexes())
        ? all
        : pushed;
  }

  private static boolean isIndexed(Condition.Leaf leaf, Snapshot table) {
    return table.indexSegmentsOn(leaf.column()).stream().anyMatch(IndexSegment::isLabelList);
  }
}
