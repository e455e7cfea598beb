package org.lance.spark.core.store.vector;

import java.io.Serializable;
import java.util.UUID;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** The ids of the right rows that qualify, where something other than Lance has decided that. */
public interface ChosenRows extends Serializable {
  /** Identifies these rows in caches. */
  UUID id();

  /** Chooses the rows, unless that is done. The driver must call it before it starts a task. */
  void choose();

  /** Returns the ids, which must not be changed. */
  Roaring64NavigableMap ids();
}
