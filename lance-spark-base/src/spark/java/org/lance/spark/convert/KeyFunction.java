package org.lance.spark.convert;

import java.math.RoundingMode;
import java.util.Optional;
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.partition.KeyTransform;
import org.lance.spark.core.predicate.Buckets;

/**
 * A partition transform of one type of column. Spark's generated code calls the method {@code
 * invoke} that fits the type.
 */
public abstract class KeyFunction implements ScalarFunction<Integer> {
  static final String WHAT_BUCKET_TAKES =
      "bucket takes a positive count, and an integer, DECIMAL, STRING, BINARY, DATE or timestamp";

  private static final long serialVersionUID = 1;

  private final String name;
  private final DataType source;

  private KeyFunction(String name, DataType source) {
    this.name = name;
    this.source = source;
  }

  static Optional<KeyFunction> bucket(DataType source) {
    boolean takes =
        source instanceof IntegralType
            || source instanceof DecimalType
            || source instanceof BinaryType
            || source.equals(DataTypes.StringType)
            || source instanceof DateType
            || isTimestamp(source);
    return takes ? Optional.of(new Bucket(source)) : Optional.empty();
  }

  static Optional<KeyFunction> time(KeyTransform.Period period, DataType source) {
    return isTimestamp(source)
            || (source instanceof DateType && period != KeyTransform.Period.HOURS)
        ? Optional.of(new Time(period, source))
        : Optional.empty();
  }

  static String whatTimeTakes(KeyTransform.Period period) {
    return period.label()
        + " takes a "
        + (period == KeyTransform.Period.HOURS ? "" : "DATE or a ")
        + "timestamp";
  }

  private static boolean isTimestamp(DataType type) {
    return type instanceof TimestampType || type instanceof TimestampNTZType;
  }

  @Override
  public final String name() {
    return name;
  }

  /** Spark joins two catalogs' tables with no shuffle if these agree, so they are Iceberg's. */
  @Override
  public final String canonicalName() {
    DataType hashed =
        source instanceof ByteType || source instanceof ShortType ? DataTypes.IntegerType : source;
    return "iceberg."
        + name
        + "("
        + (hashed instanceof DecimalType ? "decimal" : hashed.catalogString())
        + ")";
  }

  @Override
  public final DataType[] inputTypes() {
    return this instanceof Bucket
        ? new DataType[] {DataTypes.IntegerType, source}
        : new DataType[] {source};
  }

  @Override
  public final DataType resultType() {
    return name.equals(KeyTransform.Period.DAYS.label())
        ? DataTypes.DateType
        : DataTypes.IntegerType;
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof KeyFunction function
        && name.equals(function.name)
        && source.equals(function.source);
  }

  @Override
  public final int hashCode() {
    return name.hashCode();
  }

  @Override
  public final String toString() {
    return name;
  }

  /** {@code bucket(count, value)}. */
  public static final class Bucket extends KeyFunction {
    private static final long serialVersionUID = 1;

    private Bucket(DataType source) {
      super(KeyTransform.Bucket.NAME, source);
    }

    public static int invoke(int count, byte value) {
      return Buckets.of(count, value);
    }

    public static int invoke(int count, short value) {
      return Buckets.of(count, value);
    }

    public static int invoke(int count, int value) {
      return Buckets.of(count, value);
    }

    public static int invoke(int count, long value) {
      return Buckets.of(count, value);
    }

    public static @Nullable Integer invoke(int count, byte @Nullable [] value) {
      return value == null ? null : Buckets.of(count, value);
    }

    public static @Nullable Integer invoke(int count, @Nullable UTF8String value) {
      return value == null ? null : Buckets.of(count, value.getBytes());
    }

    public @Nullable Integer invoke(int count, @Nullable Decimal value) {
      return value == null
          ? null
          : Buckets.of(
              count,
              value
                  .toJavaBigDecimal()
                  .setScale(((DecimalType) super.source).scale(), RoundingMode.HALF_UP));
    }
  }

  /** {@code years(value)}, and its like. */
  public static final class Time extends KeyFunction {
    private static final long serialVersionUID = 1;

    private final KeyTransform.Time transform;

    private Time(KeyTransform.Period period, DataType source) {
      super(period.label(), source);
      this.transform = new KeyTransform.Time(period, source instanceof DateType);
    }

    public int invoke(int days) {
      return transform.apply(days);
    }

    public int invoke(long micros) {
      return transform.apply(micros);
    }
  }
}
