package org.lance.spark.read;

import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.HasPartitionKey;
import org.apache.spark.sql.connector.read.InputPartition;
import org.lance.spark.core.slice.FragmentSlices;

/** The slices that one task reads. */
sealed interface Split extends InputPartition {
  List<FragmentSlices> slices();

  record Plain(List<FragmentSlices> slices) implements Split {}

  /** All of its rows have one key. */
  record Keyed(List<FragmentSlices> slices, InternalRow partitionKey)
      implements Split, HasPartitionKey {}
}
