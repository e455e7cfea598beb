/** Gives fragments new files for some of their columns, and leaves the rows where they are. */
@NullMarked
package org.lance.spark.core.store.column;

import org.jspecify.annotations.NullMarked;
