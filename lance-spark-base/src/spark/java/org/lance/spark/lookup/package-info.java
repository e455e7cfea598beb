/** The predicates that an index answers, and that Spark cannot push down by itself. */
@NullMarked
package org.lance.spark.lookup;

import org.jspecify.annotations.NullMarked;
