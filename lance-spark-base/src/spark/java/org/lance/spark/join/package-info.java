/** The nearest-neighbour join as a Spark operator, shared by SQL and the DataFrame API. */
@NullMarked
package org.lance.spark.join;

import org.jspecify.annotations.NullMarked;
