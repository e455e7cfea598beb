/** What is known of a fragment's values without reading them: its zones, and its file's label. */
@NullMarked
package org.lance.spark.core.store.zone;

import org.jspecify.annotations.NullMarked;
