/** Reads what each commit of a table did, for streams. */
@NullMarked
package org.lance.spark.core.store.log;

import org.jspecify.annotations.NullMarked;
