/**
 * What a filter means, apart from any engine: typed values, sets of them, and an AND/OR tree over
 * columns. There is no NOT; it is removed where a filter enters.
 */
@NullMarked
package org.lance.spark.core.predicate;

import org.jspecify.annotations.NullMarked;
