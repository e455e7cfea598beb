/** Reads a table as a stream of micro-batches. */
@NullMarked
package org.lance.spark.stream;

import org.jspecify.annotations.NullMarked;
