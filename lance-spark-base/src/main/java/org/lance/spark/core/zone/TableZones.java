package org.lance.spark.core.zone;

import java.util.List;
import org.lance.spark.core.predicate.ColumnPath;

/** The fragments and zones of one version of a table. */
public interface TableZones {
  /** The live fragments. Planning starts from these, never from the zones, which may be stale. */
  List<FragmentInfo> fragments();

  ColumnZones zones(ColumnPath column);

  default FragmentLabel labelOf(FragmentInfo fragment) {
    return FragmentLabel.NONE;
  }
}
