/**
 * The Catalyst rules that run SQL's NEAREST join on a Lance table. A normalization rule hides the
 * join from Spark's own rewrite, the optimizer works on both sides as usual, and a last rule
 * decides between our operator and that rewrite.
 */
@NullMarked
package org.lance.spark.knn.extensions;

import org.jspecify.annotations.NullMarked;
