package org.lance.spark.core.store.table;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * Finds the fragments whose stable row ids are stored as runs that overlap. A compaction makes one
 * when it puts updated rows beside the rows that they came from.
 *
 * <p>When lance-core lists such a fragment's ids, the gaps in one run erase the ids of the runs
 * before it. Its searches then miss those rows, and a btree that it extends loses them for good.
 */
public final class InterleavedIds {
  /** The reason that EXPLAIN gives for avoiding Lance's own search. */
  public static final String FAULT =
      "Lance would miss rows in fragments that were updated and compacted";

  // The field numbers of Manifest and DataFragment in Lance's table.proto, and of rowids.proto.
  private static final int FRAGMENTS = 2;
  private static final int FRAGMENT_ID = 1;
  private static final int INLINE_IDS = 5;
  private static final int RUNS = 1;
  private static final int PLAIN_RANGE = 1;
  private static final int LAST_KIND_OF_RANGE = 3;
  private static final int START = 1;
  private static final int END = 2;
  private static final int ARRAY_OF_SHORTS = 1;
  private static final int ARRAY_OF_INTS = 2;
  private static final int BASE = 1;
  private static final int OFFSETS = 2;

  private record Key(SnapshotId snapshot) implements MetadataCache.VersionKey<Set<Integer>> {
    @Override
    public long bytesOf(Set<Integer> fragments) {
      return 24L * fragments.size();
    }
  }

  private InterleavedIds() {}

  /** Whether an index covers such a fragment. */
  public static boolean affect(Snapshot table, List<IndexSegment> index) {
    if (!table.hasStableRowIds()) {
      return false;
    }
    Set<Integer> interleaved = table.cached(new Key(table.id()), () -> fragmentsOf(table));
    return index.stream()
        .flatMap(segment -> segment.fragments().stream())
        .anyMatch(interleaved::contains);
  }

  /** Ids that another program keeps outside the manifest count as interleaved. */
  private static Set<Integer> fragmentsOf(Snapshot table) {
    return Manifest.messageOf(table).messages(FRAGMENTS).stream()
        .filter(each -> !each.has(INLINE_IDS) || overlap(each.message(INLINE_IDS).messages(RUNS)))
        .map(each -> (int) each.number(FRAGMENT_ID))
        .collect(toUnmodifiableSet());
  }

  /** A plain range has no gaps, but an array may be stored as a range once it has lost a row. */
  private static boolean overlap(List<Message> runs) {
    if (runs.size() < 2) {
      return false;
    }
    LongSummaryStatistics before = new LongSummaryStatistics();
    for (Message run : runs) {
      LongSummaryStatistics span = boundingIds(run).summaryStatistics();
      if (!run.has(PLAIN_RANGE)
          && span.getMin() <= before.getMax()
          && span.getMax() >= before.getMin()) {
        return true;
      }
      before.combine(span);
    }
    return false;
  }

  /** Returns the ends of a range, with or without gaps, or every id of an array. */
  private static LongStream boundingIds(Message run) {
    int kind = run.onlyField();
    Message ids = run.message(kind);
    return kind <= LAST_KIND_OF_RANGE
        ? LongStream.of(ids.number(START), ids.number(END) - 1)
        : idsInArray(ids);
  }

  private static LongStream idsInArray(Message array) {
    int kind = array.onlyField();
    Message ids = array.message(kind);
    ByteBuffer bytes = ByteBuffer.wrap(ids.bytes(OFFSETS)).order(ByteOrder.LITTLE_ENDIAN);
    LongStream.Builder offsets = LongStream.builder();
    while (bytes.hasRemaining()) {
      offsets.add(
          switch (kind) {
            case ARRAY_OF_SHORTS -> Short.toUnsignedLong(bytes.getShort());
            case ARRAY_OF_INTS -> Integer.toUnsignedLong(bytes.getInt());
            default -> bytes.getLong();
          });
    }
    long base = ids.number(BASE);
    return offsets.build().map(offset -> base + offset);
  }
}
