/** Spark's types, predicates and rows, to and from Arrow's and the core's. */
@NullMarked
package org.lance.spark.convert;

import org.jspecify.annotations.NullMarked;
