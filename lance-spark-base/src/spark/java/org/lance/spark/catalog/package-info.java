/** Tables as Spark sees them, and how a declaration or a path becomes one. */
@NullMarked
package org.lance.spark.catalog;

import org.jspecify.annotations.NullMarked;
