/** The entry point of the connector's SQL statements. */
@NullMarked
package org.lance.spark.extensions;

import org.jspecify.annotations.NullMarked;
