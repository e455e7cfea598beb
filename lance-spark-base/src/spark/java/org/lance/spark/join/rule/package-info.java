/**
 * The table function nearest_join, and the optimizer rules that turn it and SQL's NEAREST join into
 * the join's operator.
 */
@NullMarked
package org.lance.spark.join.rule;

import org.jspecify.annotations.NullMarked;
