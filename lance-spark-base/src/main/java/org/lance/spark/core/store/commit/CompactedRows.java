package org.lance.spark.core.store.commit;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.arrow.memory.util.hash.ArrowBufHasher;
import org.apache.arrow.memory.util.hash.MurmurHasher;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.FragmentMetadata;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.LiveRows;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.Message;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowRange;
import org.lance.spark.core.zone.RowRanges;
import org.roaringbitmap.RoaringBitmap;

/**
 * Follows rows through the compactions since a statement read them, so that it can still delete
 * them.
 *
 * <p>Lance's compaction keeps the order of a group's live rows, which gives each one's new address.
 * But any program may commit rows in another order as a compaction, so the rows at the new
 * addresses are compared with the old ones. Those that Spark has written again are looked for by
 * their digests.
 */
final class CompactedRows {
  /** The driver reads the rows twice. Past this, the statement fails with a conflict instead. */
  private static final long MAX_BYTES = 256L << 20;

  private static final int DIGEST_BYTES = 64;

  private static final ArrowBufHasher HASHER = new MurmurHasher();

  // The field numbers of Transaction, Rewrite, RewriteGroup, DataFragment and DataFile.
  private static final int PROPERTIES = 4;
  private static final int REWRITE = 104;
  private static final int GROUPS = 3;
  private static final int OLD_FRAGMENTS = 1;
  private static final int NEW_FRAGMENTS = 2;
  private static final int FILES = 2;
  private static final int PATH = 1;

  private final TableLocation table;

  /**
   * The rows, by the first file of their fragment. A transaction's new fragments may have no ids.
   */
  private final Map<String, RowChange.Rows> rows = new LinkedHashMap<>();

  private CompactedRows(TableLocation table, List<RowChange.Rows> given) {
    this.table = table;
    given.forEach(this::add);
  }

  /** Returns where rows of {@code base} are after the compactions up to a version. */
  static List<RowChange.Rows> follow(List<RowChange.Rows> rows, TableRef base, long latest) {
    CompactedRows followed = new CompactedRows(base.location(), rows);
    try {
      LongStream.rangeClosed(base.version() + 1, latest).forEach(followed::through);
    } catch (StoreException.NotFound vacuumed) {
      throw RowChange.rowsChanged(base.location());
    }
    return List.copyOf(followed.rows.values());
  }

  private void through(long version) {
    Message transaction = Manifest.messagesOf(table, version).transaction();
    List<Message> groups =
        transaction.message(REWRITE).messages(GROUPS).stream()
            .filter(group -> filesOf(group, OLD_FRAGMENTS).stream().anyMatch(rows::containsKey))
            .toList();
    boolean isSparksRewrite =
        transaction.messages(PROPERTIES).stream()
            .anyMatch(entry -> entry.text(1).equals(Commit.NO_DATA_CHANGE));
    if (groups.isEmpty() && !isSparksRewrite) {
      return;
    }
    try (Snapshot before = Snapshot.open(table, version - 1);
        Snapshot after = Snapshot.open(table, version)) {
      requireSmall(before, List.copyOf(rows.values()));
      Map<String, FragmentMetadata> old = byFile(before);
      Map<String, FragmentMetadata> merged = byFile(after);
      for (Message group : groups) {
        List<RowChange.Rows> from = new ArrayList<>();
        RoaringBitmap ranks = takeRanks(before, fragments(group, OLD_FRAGMENTS, old), from);
        List<RowChange.Rows> to = atRanks(ranks, fragments(group, NEW_FRAGMENTS, merged));
        require(digests(before, from).equals(digests(after, to)));
        to.forEach(this::add);
      }
      if (isSparksRewrite) {
        List<RowChange.Rows> from = new ArrayList<>();
        takeRanks(before, onlyIn(old, merged), from);
        if (!from.isEmpty()) {
          search(digests(before, from), after, onlyIn(merged, old));
        }
      }
    }
  }

  /**
   * Finds rows among new fragments, which are known to hold them. So if no more rows than those
   * have their digests, they are the ones.
   */
  private void search(List<Long> wanted, Snapshot after, List<FragmentMetadata> added) {
    List<RowChange.Rows> candidates =
        added.stream()
            .map(
                fragment ->
                    new RowChange.Rows(
                        fragment, RoaringBitmap.bitmapOfRange(0, fragment.getPhysicalRows())))
            .toList();
    requireSmall(after, candidates);
    Set<Long> known = Set.copyOf(wanted);
    List<Long> found = new ArrayList<>();
    for (RowChange.Rows all : candidates) {
      List<Long> digests = digests(after, List.of(all));
      int[] offsets =
          IntStream.range(0, digests.size())
              .filter(row -> known.contains(digests.get(row)))
              .toArray();
      Arrays.stream(offsets).mapToObj(digests::get).forEach(found::add);
      if (offsets.length > 0) {
        add(new RowChange.Rows(all.fragment(), RoaringBitmap.bitmapOf(offsets)));
      }
    }
    require(found.stream().sorted().toList().equals(wanted.stream().sorted().toList()));
  }

  private void requireSmall(Snapshot version, List<RowChange.Rows> read) {
    long count = read.stream().mapToLong(some -> some.offsets().getLongCardinality()).sum();
    long width = version.hasStableRowIds() ? 0 : RowWidth.of(version, columnsOf(version));
    require(count * (DIGEST_BYTES + width) <= MAX_BYTES);
  }

  private static List<FragmentMetadata> onlyIn(
      Map<String, FragmentMetadata> one, Map<String, FragmentMetadata> other) {
    return one.values().stream().filter(fragment -> !other.containsKey(fileOf(fragment))).toList();
  }

  /**
   * Moves the rows that a group holds to {@code taken}, and returns their places among its live
   * rows.
   */
  private RoaringBitmap takeRanks(
      Snapshot before, List<FragmentMetadata> group, List<RowChange.Rows> taken) {
    RoaringBitmap ranks = new RoaringBitmap();
    long first = 0;
    for (FragmentMetadata fragment : group) {
      RowChange.Rows some = rows.remove(fileOf(fragment));
      if (some != null) {
        require(
            WrittenFragments.pathsOf(fragment).equals(WrittenFragments.pathsOf(some.fragment())));
        LiveRows live = LiveRows.of(before, Snapshot.describe(fragment));
        for (int offset : some.offsets()) {
          require(live.countBefore(offset + 1L) > live.countBefore(offset));
          ranks.add(Math.toIntExact(first + live.countBefore(offset)));
        }
        taken.add(new RowChange.Rows(fragment, some.offsets()));
      }
      first += fragment.getNumRows();
    }
    return ranks;
  }

  private static List<RowChange.Rows> atRanks(RoaringBitmap ranks, List<FragmentMetadata> merged) {
    List<RowChange.Rows> found = new ArrayList<>();
    long first = 0;
    for (FragmentMetadata fragment : merged) {
      RoaringBitmap offsets = RoaringBitmap.addOffset(ranks, -first);
      offsets.and(RoaringBitmap.bitmapOfRange(0, fragment.getPhysicalRows()));
      if (!offsets.isEmpty()) {
        found.add(new RowChange.Rows(fragment, offsets));
      }
      first += fragment.getPhysicalRows();
    }
    return found;
  }

  /** Returns a number for each row, in order: its stable id, or else a hash of its values. */
  private static List<Long> digests(Snapshot version, List<RowChange.Rows> wanted) {
    List<String> columns = columnsOf(version);
    ScanSpec all =
        new ScanSpec(
            columns.stream().map(ColumnPath::of).toList(),
            RowFilter.NONE,
            RowWidth.batchRows(RowWidth.of(version, columns)));
    List<Long> digests = new ArrayList<>();
    for (RowChange.Rows some : wanted) {
      FragmentInfo fragment = Snapshot.describe(some.fragment());
      long[] ids =
          LiveRows.of(version, fragment)
              .idsWithin(
                  new RowRanges(
                      some.offsets().stream()
                          .mapToObj(row -> new RowRange(row, row + 1L))
                          .toList()));
      if (version.hasStableRowIds()) {
        Arrays.stream(ids).forEach(digests::add);
        continue;
      }
      List<FragmentSlices> whole = List.of(FragmentSlices.whole(fragment));
      try (SliceReader scan =
          ids.length == fragment.liveRows()
              ? new SliceReader(version, all, whole)
              : SliceReader.ofIds(version, all, ids, whole)) {
        while (scan.next()) {
          for (int row = 0; row < scan.batch().getRowCount(); row++) {
            digests.add(hash(scan.batch(), columns, row));
          }
        }
      }
    }
    return digests;
  }

  private static long hash(VectorSchemaRoot batch, List<String> columns, int row) {
    long hash = 0;
    for (String column : columns) {
      FieldVector values = batch.getVector(column);
      // Arrow gives both booleans the same hash.
      int code =
          values instanceof BitVector
              ? Objects.hashCode(values.getObject(row))
              : values.hashCode(row, HASHER);
      hash = 0x9E3779B97F4A7C15L * (hash + code);
    }
    return hash;
  }

  private List<FragmentMetadata> fragments(
      Message group, int side, Map<String, FragmentMetadata> byFile) {
    List<String> files = filesOf(group, side);
    require(byFile.keySet().containsAll(files));
    return files.stream().map(file -> requireNonNull(byFile.get(file))).toList();
  }

  private static List<String> filesOf(Message group, int side) {
    return group.messages(side).stream()
        .map(fragment -> fragment.messages(FILES).get(0).text(PATH))
        .toList();
  }

  private static Map<String, FragmentMetadata> byFile(Snapshot version) {
    return version.fragmentMetadata().values().stream()
        .collect(toMap(CompactedRows::fileOf, fragment -> fragment));
  }

  private static List<String> columnsOf(Snapshot version) {
    // A scan gives a blob's place in its file, which changes.
    return version.schema().getFields().stream()
        .filter(field -> !Columns.hasBlob(List.of(field)))
        .map(Field::getName)
        .toList();
  }

  private static String fileOf(FragmentMetadata fragment) {
    return fragment.getFiles().get(0).getPath();
  }

  private void add(RowChange.Rows some) {
    rows.put(fileOf(some.fragment()), some);
  }

  private void require(boolean holds) {
    if (!holds) {
      throw RowChange.rowsChanged(table);
    }
  }
}
