package org.lance.spark.core.zone;

import org.lance.spark.core.predicate.Domain;

/** A run of a fragment's rows, and a domain that holds every value of one column in them. */
public record Zone(RowRange rows, Domain values) {}
