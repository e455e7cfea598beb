/** The connector's own SQL statements: their parsing and their execution. */
@NullMarked
package org.lance.spark.command;

import org.jspecify.annotations.NullMarked;
