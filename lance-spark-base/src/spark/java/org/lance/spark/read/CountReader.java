package org.lance.spark.read;

import java.util.Collections;
import java.util.Optional;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.table.Snapshot;

/** Answers a pushed COUNT(*) for one split. */
final class CountReader extends SplitReader {
  private final RowFilter filter;
  private final Split split;
  private final Pushdown.Count pushdown;
  private boolean answered;

  CountReader(Snapshot snapshot, RowFilter filter, Split split, Pushdown.Count pushdown) {
    super(snapshot);
    this.filter = filter;
    this.split = split;
    this.pushdown = pushdown;
  }

  @Override
  Optional<ColumnarBatch> nextBatch() {
    if (answered) {
      return Optional.empty();
    }
    answered = true;
    ConstantColumnVector count = new ConstantColumnVector(1, DataTypes.LongType);
    count.setLong(count());
    return Optional.of(
        new ColumnarBatch(
            Collections.nCopies(pushdown.columns(), count).toArray(ColumnVector[]::new), 1));
  }

  /** Without a filter there is a single split, which counts the entire table. */
  private long count() {
    if (filter.isNone()) {
      return snapshot.countRows();
    }
    return split instanceof Split.Passing
        ? split.slices().stream().mapToLong(some -> SliceReader.countLive(snapshot, some)).sum()
        : SliceReader.count(snapshot, filter, split.slices());
  }
}
