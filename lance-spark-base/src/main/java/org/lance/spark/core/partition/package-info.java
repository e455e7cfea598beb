/** From a table's declared partition columns and its zones to the key of each fragment. */
@NullMarked
package org.lance.spark.core.partition;

import org.jspecify.annotations.NullMarked;
