/**
 * Spark's scan interfaces over the core: a plan made on the driver against one snapshot, and the
 * readers that carry it out.
 */
@NullMarked
package org.lance.spark.read;

import org.jspecify.annotations.NullMarked;
