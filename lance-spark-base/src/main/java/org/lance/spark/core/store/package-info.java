/**
 * The only package that calls lance-core. Every workaround for lance-core 7.0.0 lives here, with
 * its reason beside it, so that a newer lance-core changes this package alone.
 */
@NullMarked
package org.lance.spark.core.store;

import org.jspecify.annotations.NullMarked;
