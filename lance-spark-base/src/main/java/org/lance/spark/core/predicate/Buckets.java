package org.lance.spark.core.predicate;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.apache.commons.codec.digest.MurmurHash3;

/** The bucket of a value, as Apache Iceberg's specification defines it. */
public final class Buckets {
  private Buckets() {}

  /** For an integer of any width, a date's days or a timestamp's microseconds. */
  public static int of(int count, long value) {
    // This call hashes the highest byte first, and the specification the lowest.
    return within(count, MurmurHash3.hash32(Long.reverseBytes(value), 0));
  }

  /** For a binary, or a string's UTF-8. */
  public static int of(int count, byte[] value) {
    return within(count, MurmurHash3.hash32x86(value));
  }

  /** For a decimal at the scale of its column. */
  public static int of(int count, BigDecimal value) {
    return of(count, value.unscaledValue().toByteArray());
  }

  public static int of(int count, Value value) {
    if (value instanceof Value.StringValue text) {
      return of(count, text.value().getBytes(UTF_8));
    }
    if (value instanceof Value.BinaryValue bytes) {
      return of(count, HexFormat.of().parseHex(bytes.hex()));
    }
    return value instanceof Value.DecimalValue decimal
        ? of(count, decimal.value())
        : of(count, ((Value.IntegerValue) value).value());
  }

  /** Returns the buckets that a domain's values are in. A range of values may be in any. */
  public static Domain of(int count, Domain values) {
    List<Value> buckets = new ArrayList<>();
    for (Range range : values.ranges()) {
      Optional<Value> point = range.point();
      if (point.isEmpty()) {
        return Domain.NOT_NULL.withNull(values.hasNull());
      }
      buckets.add(new Value.IntegerValue(of(count, point.get())));
    }
    return Domain.of(buckets).withNull(values.hasNull());
  }

  private static int within(int count, int hash) {
    return (hash & Integer.MAX_VALUE) % count;
  }
}
