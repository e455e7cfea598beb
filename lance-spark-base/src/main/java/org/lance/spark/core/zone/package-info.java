/** What one version of a table holds, and where: its fragments, their zones, and ranges of rows. */
@NullMarked
package org.lance.spark.core.zone;

import org.jspecify.annotations.NullMarked;
