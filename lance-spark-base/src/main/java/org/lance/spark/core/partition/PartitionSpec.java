package org.lance.spark.core.partition;

import java.io.Serializable;
import java.util.List;
import java.util.function.Predicate;

/** How a table's rows map to partition keys: a key has one value for each field, in this order. */
public record PartitionSpec(List<Field> fields) implements Serializable {
  public static final PartitionSpec UNPARTITIONED = new PartitionSpec(List.of());

  /**
   * One part of the key.
   *
   * @param column a top-level column, spelt as the table stores it
   */
  public record Field(String column, KeyTransform transform) implements Serializable {
    public boolean isIdentity() {
      return transform.equals(KeyTransform.IDENTITY);
    }

    public boolean isBucket() {
      return transform instanceof KeyTransform.Bucket;
    }

    @Override
    public String toString() {
      return transform.describe(column);
    }
  }

  public PartitionSpec {
    fields = List.copyOf(fields);
  }

  /** Partitions by the values of some columns. */
  public static PartitionSpec identity(List<String> columns) {
    return new PartitionSpec(
        columns.stream().map(column -> new Field(column, KeyTransform.IDENTITY)).toList());
  }

  public boolean isPartitioned() {
    return !fields.isEmpty();
  }

  public PartitionSpec retaining(Predicate<Field> kept) {
    return new PartitionSpec(fields.stream().filter(kept).toList());
  }

  public boolean hasTransforms() {
    return !fields.stream().allMatch(Field::isIdentity);
  }

  /** The columns that the key is computed from. */
  public List<String> sourceColumns() {
    return fields.stream().map(Field::column).distinct().toList();
  }

  @Override
  public String toString() {
    return fields.toString();
  }
}
