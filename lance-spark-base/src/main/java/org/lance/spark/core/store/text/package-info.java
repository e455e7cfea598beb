/** Searches a text index, and the rows that it does not cover yet. */
@NullMarked
package org.lance.spark.core.store.text;

import org.jspecify.annotations.NullMarked;
