/**
 * The nearest-neighbour search of a block of queries: metrics, kernels, top-k, the three strategies
 * and the choice among them. Storage is behind {@link org.lance.spark.core.knn.VectorTable}.
 */
@NullMarked
package org.lance.spark.core.knn;

import org.jspecify.annotations.NullMarked;
