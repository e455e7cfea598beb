/**
 * Finds the matches of a block of left rows, under the join's keys and bound, and fetches their
 * rows.
 */
@NullMarked
package org.lance.spark.join.match;

import org.jspecify.annotations.NullMarked;
