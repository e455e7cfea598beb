package org.lance.spark.core.store.scan;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.util.TransferPair;
import org.jspecify.annotations.Nullable;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.slice.SplitPlanner;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.LanceRuntime;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * Streams the live rows that are inside the given slices and pass a filter, and reads few other
 * rows. See {@link SliceAccess}.
 */
public final class SliceReader implements AutoCloseable {
  /** One scan's batches, each of which is valid until the next. */
  interface Batches extends AutoCloseable {
    boolean next();

    VectorSchemaRoot batch();

    @Override
    void close();
  }

  private final Snapshot snapshot;
  private final Iterator<Supplier<Batches>> scans;
  private final PrunedStructs structs;
  private final List<ColumnPath> structsAtRisk;

  private @Nullable Batches current;
  private @Nullable VectorSchemaRoot batch;

  public SliceReader(Snapshot snapshot, ScanSpec spec, List<FragmentSlices> slices) {
    this(snapshot, spec, new ScanSequence(snapshot, spec, slices));
  }

  private SliceReader(Snapshot snapshot, ScanSpec spec, Iterator<Supplier<Batches>> scans) {
    this.snapshot = snapshot;
    this.scans = scans;
    this.structs = new PrunedStructs(snapshot, spec.nestedFields());
    this.structsAtRisk = spec.structsAtRisk(snapshot.schema());
  }

  /** Reads the rows that have the given distinct ids, which lie in the slices, with no filter. */
  public static SliceReader ofIds(
      Snapshot snapshot, ScanSpec spec, long[] ids, List<FragmentSlices> slices) {
    if (ids.length <= SliceAccess.IDS_PER_SCAN && FileScan.suits(snapshot, spec)) {
      Set<FragmentSlices> whole = new LinkedHashSet<>();
      slices.forEach(some -> whole.add(FragmentSlices.whole(some.fragment())));
      return new SliceReader(
          snapshot, spec.withFilter(RowFilter.ofIds(Arrays.stream(ids))), List.copyOf(whole));
    }
    List<Integer> fragments = slices.stream().map(each -> each.fragment().id()).distinct().toList();
    return new SliceReader(snapshot, spec, ScanSequence.ofIds(snapshot, spec, ids, fragments));
  }

  /**
   * Returns the cost of splitting a fragment among tasks. It is free only if the scan can use
   * offsets, which alone make Lance skip rows by position; see {@link SliceAccess}.
   */
  public static SplitPlanner.SplitCost splitCost(Snapshot snapshot, RowFilter filter) {
    if (!snapshot.hasReliableRowCounts()) {
      return SplitPlanner.SplitCost.NEVER;
    }
    if (SliceAccess.offsetsWork(snapshot, filter)) {
      return SplitPlanner.SplitCost.FREE;
    }
    return filter.useIndexes()
        ? SplitPlanner.SplitCost.COSTLY
        : SplitPlanner.SplitCost.BY_ID_IF_SMALL;
  }

  /** Returns the physical offset of a fragment's n-th live row. */
  public static long offsetOfLiveRow(Snapshot snapshot, FragmentInfo fragment, long liveRow) {
    return LiveRows.of(snapshot, fragment).offsetOf(liveRow);
  }

  /** Counts the live rows of some slices by their addresses, which reads no column. */
  public static long countLive(Snapshot snapshot, FragmentSlices slices) {
    if (slices.isWhole()) {
      return slices.fragment().liveRows();
    }
    LongUnaryOperator before = LiveRows.counter(snapshot, slices.fragment());
    return slices.rows().ranges().stream()
        .mapToLong(range -> before.applyAsLong(range.end()) - before.applyAsLong(range.start()))
        .sum();
  }

  /** Counts rows with the same scans that would read them, so a count and a read always agree. */
  public static long count(Snapshot snapshot, RowFilter filter, List<FragmentSlices> slices) {
    long rows = 0;
    try (SliceReader reader = new SliceReader(snapshot, ScanSpec.ofIds(filter), slices)) {
      while (reader.next()) {

        rows += reader.batch().getRowCount();
      }
    }
    return rows;
  }

  public static void forEachBatch(
      Snapshot snapshot,
      ScanSpec spec,
      List<FragmentSlices> slices,
      Consumer<VectorSchemaRoot> action) {
    try (SliceReader reader = new SliceReader(snapshot, spec, slices)) {
      while (reader.next()) {
        action.accept(reader.batch());
      }
    }
  }

  /** Moves to the next non-empty batch, and frees the previous one. */
  public boolean next() {
    do {
      if (!nextNative()) {
        return false;
      }
    } while (requireNonNull(current).batch().getRowCount() == 0);
    // A scan without row ids has no filter, and so is right.
    if (current.batch().getVector(Columns.ROW_ID) != null) {
      NullStructs.repair(snapshot, current.batch(), structsAtRisk);
    }
    batch = structs.assemble(current.batch());
    return true;
  }

  private boolean nextNative() {
    snapshot.checkCancelled();
    while (current == null || !current.next()) {
      close();
      if (!scans.hasNext()) {
        return false;
      }
      current = scans.next().get();
    }
    return true;
  }

  public VectorSchemaRoot batch() {
    return requireNonNull(batch);
  }

  /** Returns the current batch for the caller to keep, and to close. */
  public VectorSchemaRoot takeBatch() {
    List<FieldVector> columns = new ArrayList<>();
    for (FieldVector column : batch().getFieldVectors()) {
      TransferPair moved = column.getTransferPair(LanceRuntime.allocator());
      moved.transfer();
      columns.add((FieldVector) moved.getTo());
    }
    return new VectorSchemaRoot(
        columns.stream().map(FieldVector::getField).toList(), columns, batch().getRowCount());
  }

  @Override
  public void close() {
    Batches ended = current;
    current = null;
    try (ended) {
      structs.close();
    }
  }
}
