/** The SQL runner behind {@code bin/lance-sql}. */
@NullMarked
package org.lance.spark.tools;

import org.jspecify.annotations.NullMarked;
