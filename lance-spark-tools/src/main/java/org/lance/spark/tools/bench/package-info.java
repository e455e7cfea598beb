/**
 * The benchmarks behind {@code bin/bench}. Each prints its time beside a baseline's, measured in
 * the same run on two cores.
 */
@NullMarked
package org.lance.spark.tools.bench;

import org.jspecify.annotations.NullMarked;
