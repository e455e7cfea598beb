package org.lance.spark.convert;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.core.partition.TableLayout;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.store.index.ZonemapRefresh;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.write.LabelledFiles;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A table's definition, parsed once for Spark's use.
 *
 * @param name the table's name in messages
 */
public record TableMetadata(
    String name, TableDefinition definition, StructType schema, TableLayout layout) {
  private static final Logger LOG = LoggerFactory.getLogger(TableMetadata.class);

  /**
   * Parses a definition. An invalid property is ignored with a warning, since any program may have
   * set a stored table's properties.
   */
  public static TableMetadata of(String name, TableDefinition definition) {
    StructType schema = SparkSchemas.of(definition.schema());
    PartitionSpec spec = PartitionSpec.UNPARTITIONED;
    try {
      spec = LayoutProperties.partitionSpec(definition.properties(), schema);
    } catch (IllegalArgumentException e) {
      LOG.warn("{} is taken to be unpartitioned. {}", name, e.getMessage());
    }
    List<SortKey> order = List.of();
    try {
      order = LayoutProperties.sortOrder(definition.properties(), schema);
    } catch (IllegalArgumentException e) {
      LOG.warn("{} is taken to be unsorted. {}", name, e.getMessage());
    }
    return new TableMetadata(name, definition, schema, new TableLayout(spec, order));
  }

  public PartitionSpec partitionSpec() {
    return layout.spec();
  }

  /**
   * Returns the columns whose zonemaps every write refreshes: those that prove partition keys, the
   * first sort column, and those that {@link TableProperties#ZONEMAP_COLUMNS} lists. Only writes
   * parse that, so only they warn of it.
   */
  public List<ColumnPath> zonemapColumns() {
    Set<ColumnPath> columns = new LinkedHashSet<>();
    partitionSpec()
        .retaining(field -> !field.isBucket())
        .sourceColumns()
        .forEach(column -> columns.add(ColumnPath.of(column)));
    layout.order().stream()
        .limit(1)
        .map(key -> ColumnPath.of(key.column()))
        .filter(column -> ZonemapRefresh.prunes(definition.schema(), column))
        .forEach(columns::add);
    try {
      columns.addAll(
          TableProperties.zonemapColumns(definition.properties(), definition.schema(), schema));
    } catch (IllegalArgumentException e) {
      LOG.warn(
          "Writes to {} ignore its {}. {}", name, TableProperties.ZONEMAP_COLUMNS, e.getMessage());
    }
    return List.copyOf(columns);
  }

  /** Refuses new columns with which the table could not keep its layout. */
  public void requireAddable(List<Field> columns) {
    if (layout.needsLabels()) {
      LabelledFiles.requireSupported(columns, definition.fileFormat());
    }
  }

  /** Returns this table's metadata at another version, which is parsed only if it differs. */
  public TableMetadata at(Snapshot version) {
    TableDefinition stored = version.definition();
    return stored.equals(definition) ? this : of(name, stored);
  }
}
