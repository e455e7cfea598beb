package org.lance.spark.read;

import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.HasPartitionKey;
import org.apache.spark.sql.connector.read.InputPartition;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.RowFilter;

/** The slices that one task reads. */
sealed interface Split extends InputPartition {
  List<FragmentSlices> slices();

  /**
   * A condition that is added to the scan's filter, so that Lance skips zones outside the slices.
   */
  RowFilter runtimeFilter();

  Split narrowed(List<FragmentSlices> kept, RowFilter filter);

  record Plain(List<FragmentSlices> slices, RowFilter runtimeFilter) implements Split {
    @Override
    public Split narrowed(List<FragmentSlices> kept, RowFilter filter) {
      return new Plain(kept, filter);
    }
  }

  /** Slices of a COUNT(*) in which every live row is known to pass the filter. */
  record Passing(List<FragmentSlices> slices) implements Split {
    @Override
    public RowFilter runtimeFilter() {
      return RowFilter.NONE;
    }

    @Override
    public Split narrowed(List<FragmentSlices> kept, RowFilter filter) {
      return new Plain(kept, filter);
    }
  }

  /**
   * A split whose rows all have the same partition key.
   *
   * @param runs the ids of the fragments of each sorted run to merge; none to read them as they are
   */
  record Keyed(
      List<FragmentSlices> slices,
      RowFilter runtimeFilter,
      InternalRow partitionKey,
      List<List<Integer>> runs)
      implements Split, HasPartitionKey {
    @Override
    public Split narrowed(List<FragmentSlices> kept, RowFilter filter) {
      return new Keyed(kept, filter, partitionKey, runs);
    }
  }
}
