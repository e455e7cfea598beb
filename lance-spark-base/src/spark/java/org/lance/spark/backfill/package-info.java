/**
 * Writes whole columns in place: ADD COLUMNS, UPDATE COLUMNS, and the UPDATEs for which that pays.
 */
@NullMarked
package org.lance.spark.backfill;

import org.jspecify.annotations.NullMarked;
