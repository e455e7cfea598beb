package org.lance.spark.convert;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The table property that declares partition columns. */
public final class PartitionColumns {
  public static final String PROPERTY = "lance.partition.columns";

  private static final Logger LOG = LoggerFactory.getLogger(PartitionColumns.class);

  /**
   * The types whose equal values are one value in a zonemap. A collated string is not among them.
   */
  private static final Set<DataType> KEY_TYPES =
      Set.of(
          DataTypes.BooleanType,
          DataTypes.ByteType,
          DataTypes.ShortType,
          DataTypes.IntegerType,
          DataTypes.LongType,
          DataTypes.StringType,
          DataTypes.DateType,
          DataTypes.TimestampType);

  private PartitionColumns() {}

  /** The declared columns, as the schema spells them. Refuses a declaration that cannot work. */
  public static List<String> resolve(Map<String, String> properties, StructType schema) {
    Set<String> columns = new LinkedHashSet<>();
    for (String name : ColumnNames.split(properties.getOrDefault(PROPERTY, ""))) {
      StructField field =
          ColumnNames.find(schema, name)
              .orElseThrow(
                  () ->
                      name.contains(".")
                          ? new IllegalArgumentException(
                              "Cannot partition by "
                                  + name
                                  + ": a partition column must be a top-level column.")
                          : ColumnNames.unknown(name, "to partition by", schema));
      if (!KEY_TYPES.contains(field.dataType())) {
        throw new IllegalArgumentException(
            "Cannot partition by "
                + field.name()
                + " of type "
                + field.dataType().sql()
                + ": a partition column must be BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, STRING,"
                + " DATE or TIMESTAMP.");
      }
      if (!columns.add(field.name())) {
        LOG.warn("{} names {} more than once; it keeps its first place.", PROPERTY, field.name());
      }
    }
    return List.copyOf(columns);
  }

  /** For a stored table, whose declaration any writer may have made: a bad one means none. */
  public static List<String> resolveStored(
      Map<String, String> properties, StructType schema, String table) {
    try {
      return resolve(properties, schema);
    } catch (IllegalArgumentException e) {
      LOG.warn("{} is taken to be unpartitioned. {}", table, e.getMessage());
      return List.of();
    }
  }
}
