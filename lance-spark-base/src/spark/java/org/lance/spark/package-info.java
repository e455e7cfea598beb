/** The entry points that users name in their configuration: the data source and the catalog. */
@NullMarked
package org.lance.spark;

import org.jspecify.annotations.NullMarked;
