/**
 * Spark's write interfaces over the core: tasks write fragments, and the driver commits them once.
 */
@NullMarked
package org.lance.spark.write;

import org.jspecify.annotations.NullMarked;
