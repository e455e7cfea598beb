/** Optimizer rules that tell a scan what Spark's interfaces do not. */
@NullMarked
package org.lance.spark.read.rule;

import org.jspecify.annotations.NullMarked;
