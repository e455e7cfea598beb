package org.lance.spark.search;

import java.util.List;
import java.util.Optional;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.score.Metric;

/**
 * The arguments of a call of a search function, but for its table.
 *
 * @param columns those to return; empty for all
 * @param indexedOnly whether to leave out the rows that an index does not cover
 */
record SearchCall(
    SearchFunction function,
    List<String> columns,
    boolean withRowId,
    Optional<String> filter,
    Optional<Vector> vector,
    Optional<Text> text,
    boolean indexedOnly,
    Page page) {

  /**
   * The search by a vector.
   *
   * @param metric if empty, that of the column's index, or else L2
   * @param lowerBound the least distance of a result. The upper bound is exclusive
   * @param prefilters whether the filter comes before the top k, and not after it
   */
  record Vector(
      List<Float> query,
      Optional<String> column,
      Optional<Metric> metric,
      SearchParameters parameters,
      float lowerBound,
      float upperBound,
      boolean prefilters) {}

  /** The search by words. With no columns, it searches all that have a text index. */
  record Text(String query, List<String> columns) {}
}
