package org.lance.spark.core.store;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;
import org.lance.ipc.ScanOptions;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.zone.FragmentInfo;

/** Streams exactly the live rows inside some slices that pass a filter, reading little else. */
public final class SliceReader implements AutoCloseable {
  private final Snapshot snapshot;
  private final ScanSpec spec;
  private final Deque<FragmentSlices> unread;
  private Iterator<ScanOptions.Builder> scans = Collections.emptyIterator();
  private @Nullable NativeScan current;
  private long bytesRead;

  public SliceReader(Snapshot snapshot, ScanSpec spec, List<FragmentSlices> slices) {
    this.snapshot = snapshot;
    this.spec = spec;
    this.unread = new ArrayDeque<>(slices);
  }

  static void forEachBatch(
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

  /** Moves to the next batch, and frees the last one. */
  public boolean next() {
    while (current == null || !current.next()) {
      close();
      while (!scans.hasNext()) {
        if (unread.isEmpty()) {
          return false;
        }
        scans = nextScans();
      }
      current = new NativeScan(snapshot, scans.next().build());
    }
    return true;
  }

  public VectorSchemaRoot batch() {
    return requireNonNull(current).batch();
  }

  /** The bytes read from storage by the scans that have ended. */
  public long bytesRead() {
    return bytesRead;
  }

  @Override
  public void close() {
    NativeScan ended = current;
    current = null;
    if (ended != null) {
      try (ended) {
        bytesRead += ended.bytesRead();
      }
    }
  }

  private Iterator<ScanOptions.Builder> nextScans() {
    if (!unread.getFirst().isWhole()) {
      FragmentSlices slices = unread.removeFirst();
      return SliceAccess.choose(snapshot, spec.filter(), slices)
          .scans(snapshot, spec, slices)
          .map(scan -> scan.fragmentIds(List.of(slices.fragment().id())))
          .iterator();
    }
    List<Integer> ids = new ArrayList<>();
    while (!unread.isEmpty() && unread.getFirst().isWhole()) {
      ids.add(unread.removeFirst().fragment().id());
    }
    return List.of(
            ids.contains(FragmentInfo.WHOLE_TABLE)
                ? spec.options()
                : spec.options().fragmentIds(ids))
        .iterator();
  }
}
