/** Session settings and the options of reads and writes, parsed once into typed values. */
@NullMarked
package org.lance.spark.config;

import org.jspecify.annotations.NullMarked;
