/** The table functions that search one table for one query. */
@NullMarked
package org.lance.spark.search;

import org.jspecify.annotations.NullMarked;
