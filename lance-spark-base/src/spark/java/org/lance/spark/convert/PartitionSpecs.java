package org.lance.spark.convert;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.V2ExpressionUtils;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.core.partition.KeyTransform;
import org.lance.spark.core.partition.PartitionSpec;
import org.lance.spark.shim.DataFrameShim;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Converts a {@link PartitionSpec} from and to Spark's transforms, types and expressions. */
public final class PartitionSpecs {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionSpecs.class);

  /** The types on which a zonemap and Spark agree about equality. Collated strings are excluded. */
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

  private PartitionSpecs() {}

  /** Converts a PARTITIONED BY clause. Refuses one that cannot work. */
  public static PartitionSpec of(List<Transform> partitioning, StructType schema) {
    Set<PartitionSpec.Field> fields = new LinkedHashSet<>();
    for (Transform transform : partitioning) {
      PartitionSpec.Field field = fieldOf(transform, schema);
      if (!fields.add(field)) {
        LOG.warn(
            "{} names {} more than once; it keeps its first position.",
            TableProperties.PARTITION_COLUMNS,
            field);
      }
    }
    return new PartitionSpec(List.copyOf(fields));
  }

  private static PartitionSpec.Field fieldOf(Transform transform, StructType schema) {
    boolean isIdentity = transform.name().equals("identity");
    String name =
        transform.references().length == 1
            ? String.join(".", transform.references()[0].fieldNames())
            : "";
    if (!TableProperties.canList(name)
        || (!isIdentity && KeyFunctions.find(transform.name()).isEmpty())) {
      throw cannot(
          transform.describe(),
          "a Lance table is partitioned by plain columns, or by bucket, years, months, days or"
              + " hours of one, with no comma in their names");
    }
    StructField column =
        ColumnNames.find(schema, name)
            .orElseThrow(
                () ->
                    name.contains(".")
                        ? cannot(name, "a partition column must be a top-level column")
                        : ColumnNames.unknown(name, "to partition by", schema));
    DataType type = column.dataType();
    String what = (isIdentity ? column.name() : transform.describe()) + " of type " + type.sql();
    if (isIdentity) {
      if (!KEY_TYPES.contains(type)) {
        throw cannot(
            what,
            "a partition column must be BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, STRING, DATE or"
                + " TIMESTAMP");
      }
      return new PartitionSpec.Field(column.name(), KeyTransform.IDENTITY);
    }
    Optional<KeyTransform.Period> period = KeyTransform.Period.named(transform.name());
    if (period.isPresent()) {
      if (KeyFunction.time(period.get(), type).isEmpty() || transform.arguments().length != 1) {
        throw cannot(what, KeyFunction.whatTimeTakes(period.get()));
      }
      return new PartitionSpec.Field(
          column.name(), new KeyTransform.Time(period.get(), type instanceof DateType));
    }
    if (KeyFunction.bucket(type).isEmpty()
        || !(transform.arguments()[0] instanceof Literal<?> literal
            && literal.value() instanceof Integer count
            && count > 0)) {
      throw cannot(what, KeyFunction.WHAT_BUCKET_TAKES);
    }
    return new PartitionSpec.Field(column.name(), new KeyTransform.Bucket(count));
  }

  private static IllegalArgumentException cannot(String what, String reason) {
    return new IllegalArgumentException("Cannot partition by " + what + ": " + reason + ".");
  }

  /** The form in which tables, scans and writes describe their partitioning to Spark. */
  public static Transform[] toTransforms(PartitionSpec spec) {
    return spec.fields().stream().map(PartitionSpecs::toTransform).toArray(Transform[]::new);
  }

  static Transform toTransform(PartitionSpec.Field field) {
    String column = ColumnNames.quoted(field.column());
    if (field.transform() instanceof KeyTransform.Time time) {
      return switch (time.period()) {
        case YEARS -> Expressions.years(column);
        case MONTHS -> Expressions.months(column);
        case DAYS -> Expressions.days(column);
        case HOURS -> Expressions.hours(column);
      };
    }
    return field.transform() instanceof KeyTransform.Bucket bucket
        ? Expressions.bucket(bucket.count(), column)
        : Expressions.identity(column);
  }

  /** The type of each value of a key. */
  public static List<DataType> keyTypes(PartitionSpec spec, StructType schema) {
    return keyExpressions(spec, schema).stream().map(Expression::dataType).toList();
  }

  /** A key's columns in the partition commands. Transforms have Iceberg's names, such as ts_day. */
  public static StructType keySchema(PartitionSpec spec, StructType schema) {
    StructType key = new StructType();
    for (PartitionSpec.Field field : spec.fields()) {
      StructField source = schema.apply(field.column());
      if (field.isIdentity()) {
        key = key.add(source);
        continue;
      }
      String name = field.column() + "_" + toTransform(field).name().replaceAll("s$", "");
      while (ColumnNames.find(key, name).isPresent()
          || ColumnNames.find(schema, name).isPresent()) {
        name += "_";
      }
      key = key.add(name, keyOf(field, SortColumns.bound(field.column(), schema)).dataType());
    }
    return key;
  }

  /** Expressions that compute the key of a row of the given schema. */
  public static List<Expression> keyExpressions(PartitionSpec spec, StructType schema) {
    return spec.fields().stream()
        .map(field -> keyOf(field, SortColumns.bound(field.column(), schema)))
        .toList();
  }

  /** Columns that compute the key of each row of a DataFrame. */
  public static Column[] keyColumns(PartitionSpec spec, Dataset<Row> rows) {
    LogicalPlan plan = rows.queryExecution().analyzed();
    return spec.fields().stream()
        .map(field -> keyOf(field, plan.output().apply(plan.schema().fieldIndex(field.column()))))
        .map(DataFrameShim::column)
        .toArray(Column[]::new);
  }

  private static Expression keyOf(PartitionSpec.Field field, Expression source) {
    if (field.transform() instanceof KeyTransform.Bucket bucket) {
      Expression count =
          new org.apache.spark.sql.catalyst.expressions.Literal(
              bucket.count(), DataTypes.IntegerType);
      return V2ExpressionUtils.resolveScalarFunction(
          KeyFunction.bucket(source.dataType()).orElseThrow(), Scala.list(List.of(count, source)));
    }
    return field.transform() instanceof KeyTransform.Time time
        ? V2ExpressionUtils.resolveScalarFunction(
            KeyFunction.time(time.period(), source.dataType()).orElseThrow(), Scala.listOf(source))
        : source;
  }
}
