package org.lance.spark.core.zone;

import java.util.List;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.SortKey;

/**
 * What a fragment's writer has vouched for, which zones cannot show.
 *
 * @param buckets the buckets that all of its rows are in
 * @param order the order of its rows
 */
public record FragmentLabel(List<Bucket> buckets, List<SortKey> order) {
  public static final FragmentLabel NONE = new FragmentLabel(List.of(), List.of());

  /**
   * One of a column's {@code count} buckets.
   *
   * @param number its only value, which is NULL if that of the column is
   */
  public record Bucket(String column, int count, Domain number) {}
}
