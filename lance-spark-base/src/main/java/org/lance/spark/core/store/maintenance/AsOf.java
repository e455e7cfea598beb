package org.lance.spark.core.store.maintenance;

import java.time.Instant;
import java.util.OptionalLong;

/** The ways to name a version of a table. */
public sealed interface AsOf {
  record Version(long number) implements AsOf {}

  /** The version that a tag names, or else the latest of the branch of that name. */
  record Name(String name) implements AsOf {}

  record Tag(String name) implements AsOf {}

  /** A version of a branch; its latest if there is no number. */
  record Branch(String name, OptionalLong number) implements AsOf {}

  /** The version that was the latest at a time. */
  record Time(Instant instant) implements AsOf {}
}
