/** What it takes to write Catalyst nodes in Java, once for Scala 2.12 and 2.13. */
@NullMarked
package org.lance.spark.catalyst;

import org.jspecify.annotations.NullMarked;
