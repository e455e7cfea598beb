/**
 * The nearest-neighbour join for DataFrames, on every Spark. Start at {@link
 * org.lance.spark.knn.LanceKnn}.
 */
@NullMarked
package org.lance.spark.knn;

import org.jspecify.annotations.NullMarked;
