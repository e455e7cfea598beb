package org.lance.spark.read;

import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.lance.spark.convert.read.Projection;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;

/**
 * Opens a reader for a split, on an executor.
 *
 * @param order that of a split's sorted runs
 */
record ReaderFactory(
    TableRef snapshot,
    Projection projection,
    MatchColumns matches,
    ScanSpec spec,
    Pushdown pushdown,
    List<SortKey> order)
    implements PartitionReaderFactory {
  @Override
  public boolean supportColumnarReads(InputPartition split) {
    return true;
  }

  @Override
  public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
    Split split = (Split) partition;
    ScanSpec filtered = spec.withFilter(spec.filter().and(split.runtimeFilter()));
    // A session keeps a text index loaded for the next task.
    Snapshot table = matches.queries().isEmpty() ? snapshot.open() : Caches.SESSIONS.open(snapshot);
    if (pushdown instanceof Pushdown.Count count) {
      return new GuardedReader(new CountReader(table, filtered.filter(), split, count));
    }
    return new GuardedReader(
        split instanceof Split.Keyed keyed && !keyed.runs().isEmpty()
            ? new MergingReader(table, this, filtered, keyed)
            : new BatchReader(table, this, filtered, split.slices()));
  }

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition split) {
    throw new UnsupportedOperationException("A Lance scan is columnar");
  }
}
