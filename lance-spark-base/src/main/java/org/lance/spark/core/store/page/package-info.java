/** Reads what the metadata of a data file says of its pages, without decoding them. */
@NullMarked
package org.lance.spark.core.store.page;

import org.jspecify.annotations.NullMarked;
