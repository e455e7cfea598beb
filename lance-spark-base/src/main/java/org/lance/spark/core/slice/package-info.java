/** From a condition and a table's zones to the rows worth reading, and from those to tasks. */
@NullMarked
package org.lance.spark.core.slice;

import org.jspecify.annotations.NullMarked;
