package org.lance.spark.catalog;

import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.convert.PartitionSpecs;
import org.lance.spark.convert.SparkSchemas;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.convert.TableProperties;

/** Shows Spark a table's name, columns, partitioning and properties. */
abstract class BaseLanceTable implements Table {
  private final TableMetadata metadata;
  private final StructType schema;

  BaseLanceTable(TableMetadata metadata) {
    this(metadata, SparkSchemas.declared(metadata.definition().schema()));
  }

  BaseLanceTable(TableMetadata metadata, StructType schema) {
    this.metadata = metadata;
    this.schema = schema;
  }

  public final TableMetadata metadata() {
    return metadata;
  }

  @Override
  public final String name() {
    return metadata.name();
  }

  @Override
  public final StructType schema() {
    return schema;
  }

  @Override
  public final Transform[] partitioning() {
    return PartitionSpecs.toTransforms(metadata.partitionSpec());
  }

  @Override
  public Map<String, String> properties() {
    Map<String, String> properties = new TreeMap<>(TableProperties.inEffect(metadata.definition()));
    properties.put(TableCatalog.PROP_PROVIDER, "lance");
    return properties;
  }

  @Override
  public final String toString() {
    return name();
  }
}
