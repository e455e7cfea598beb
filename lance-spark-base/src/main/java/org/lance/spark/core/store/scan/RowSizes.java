package org.lance.spark.core.store.scan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntPredicate;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.FragmentMetadata;
import org.lance.fragment.DataFile;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.page.FileFooter;
import org.lance.spark.core.store.page.PageSeams;
import org.lance.spark.core.store.page.PageSize;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableId;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowRange;

/**
 * How many bytes a fragment's rows may take in some columns, page by page. {@link RowWidth} gives
 * the usual row; this finds the stretches where rows may be far wider. Columns of a fixed width are
 * left out, since they hold no surprise. It also knows the {@linkplain PageSeams seams} of the
 * pages.
 */
public final class RowSizes {
  /** The bytes to which a batch is cut, however wide its rows turn out to be. */
  static final long BATCH_BYTES = 32L << 20;

  /**
   * A read of scattered rows could find all of a page's bytes in one row, and in every page.
   * Allowing for that in full would make every such read slow, so it may exceed its bytes by this
   * factor.
   */
  static final int SLACK = 4;

  private static final int PARALLEL_REQUESTS = 16;

  /**
   * Rows of a fragment, the number of them that are read, and the bytes to allow for each.
   *
   * @param afterSeam whether these rows must not share a batch with those of the stretch before
   */
  record Stretch(RowRange rows, long wanted, long rowBytes, boolean afterSeam) {}

  /** Data files have unique names, and never change. */
  private record FileKey(TableId table, String file, List<Integer> columns)
      implements MetadataCache.Key<List<FileFooter.Pages>> {
    @Override
    public long bytesOf(List<FileFooter.Pages> pages) {
      return pages.stream().mapToLong(column -> 128 + 80L * column.sizes().size()).sum();
    }
  }

  /** The pages of each column of the fragment's files. */
  private final List<List<PageSize>> columns;

  private final NavigableSet<Long> seams = new TreeSet<>();

  private RowSizes(List<FileFooter.Pages> columns) {
    this.columns = columns.stream().map(FileFooter.Pages::sizes).toList();
    columns.forEach(column -> seams.addAll(column.seams()));
  }

  /**
   * Returns how many consecutive live rows of the fragments, up to {@code maxRows}, make a batch of
   * a bounded size.
   */
  public static int batchRows(
      Snapshot snapshot,
      List<FragmentInfo> fragments,
      Collection<ColumnPath> columns,
      int maxRows) {
    if (!canVary(snapshot, columns)) {
      return maxRows;
    }
    Map<Integer, RowSizes> sizes =
        of(snapshot, fragments.stream().map(FragmentInfo::id).toList(), columns);
    return fragments.stream()
        .map(
            fragment ->
                requireNonNull(sizes.get(fragment.id()))
                    .widest(LiveRows.counter(snapshot, fragment)))
        .map(RowSizes::rowsPerBatch)
        .reduce(maxRows, Math::min);
  }

  /** Returns the ids of the fragments that have seams, which Lance cannot read by itself. */
  public static Set<Integer> fragmentsWithSeams(Snapshot snapshot) {
    return fragmentsWithSeams(
        snapshot,
        snapshot.schema().getFields().stream()
            .filter(Columns::containsList)
            .map(field -> ColumnPath.of(field.getName()))
            .toList());
  }

  public static Set<Integer> fragmentsWithSeams(Snapshot snapshot, List<ColumnPath> columns) {
    return of(snapshot, snapshot.fragments().stream().map(FragmentInfo::id).toList(), columns)
        .entrySet()
        .stream()
        .filter(fragment -> fragment.getValue().hasSeams())
        .map(Map.Entry::getKey)
        .collect(toSet());
  }

  static int rowsPerBatch(long rowBytes) {
    return (int) Math.max(1, BATCH_BYTES / Math.max(1, rowBytes));
  }

  /** Whether the rows' widths can vary in a way that a file tells of. Format 0.1 has no pages. */
  static boolean canVary(Snapshot snapshot, Collection<ColumnPath> columns) {
    return !varying(snapshot, columns).isEmpty();
  }

  /** Returns the sizes of each of the fragments, by its id. */
  static Map<Integer, RowSizes> of(
      Snapshot snapshot, Collection<Integer> fragments, Collection<ColumnPath> columns) {
    Set<ColumnPath> varying = varying(snapshot, columns);
    if (varying.isEmpty()) {
      return fragments.stream().distinct().collect(toMap(id -> id, id -> new RowSizes(List.of())));
    }
    Map<Integer, ColumnPath> paths = snapshot.fieldPaths();
    // A table with a dictionary column does not tell its fields' ids, so all columns count.
    IntPredicate isRead =
        field -> paths.isEmpty() || (paths.containsKey(field) && isIn(paths.get(field), varying));
    ExecutorService threads = Executors.newFixedThreadPool(PARALLEL_REQUESTS);
    Executor reader = snapshot.location().localFolder().isPresent() ? Runnable::run : threads;
    try {
      Map<Integer, CompletableFuture<RowSizes>> sizes = new HashMap<>();
      for (int id : Set.copyOf(fragments)) {
        FragmentMetadata fragment =
            snapshot.call("list the files of", dataset -> dataset.getFragment(id).metadata());
        sizes.put(
            id, CompletableFuture.supplyAsync(() -> read(snapshot, fragment, isRead), reader));
      }
      return sizes.entrySet().stream()
          .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().join()));
    } catch (CompletionException e) {
      throw e.getCause() instanceof StoreException cause ? cause : e;
    } finally {
      threads.shutdownNow();
    }
  }

  boolean hasSeams() {
    return !seams.isEmpty();
  }

  /** Cuts a fragment of so many physical rows at its seams. */
  List<RowRange> sections(long rows) {
    return PageSeams.sections(seams, rows);
  }

  long bytes() {
    return columns.stream().flatMap(List::stream).mapToLong(PageSize::bytes).sum();
  }

  /** The bytes to allow for each row of a batch of consecutive rows. */
  long widestConsecutive() {
    return widest(offset -> offset);
  }

  /** The bytes to allow for each row of a batch of the wanted rows; see {@link #stretches}. */
  long widest(LongUnaryOperator wantedBefore) {
    return stretches(wantedBefore).stream().mapToLong(Stretch::rowBytes).max().orElse(0);
  }

  /** The bytes to allow for each row of a batch of any rows. */
  long widestScattered() {
    return columns.stream()
        .mapToLong(
            pages -> pages.stream().mapToLong(page -> page.bytesPerRow(SLACK)).max().orElse(0))
        .sum();
  }

  /**
   * Cuts the fragment wherever a page ends, and returns the stretches that have rows to be read.
   *
   * @param wantedBefore counts the rows to be read that lie before an offset
   */
  List<Stretch> stretches(LongUnaryOperator wantedBefore) {
    NavigableMap<Long, Long> changes = new TreeMap<>();
    for (List<PageSize> pages : columns) {
      long start = 0;
      for (PageSize page : pages) {
        long end = start + page.rows();
        long wanted = wantedBefore.applyAsLong(end) - wantedBefore.applyAsLong(start);
        long rowBytes = page.bytesPerRow(Math.max(SLACK, wanted));
        changes.merge(start, rowBytes, Long::sum);
        changes.merge(end, -rowBytes, Long::sum);
        start = end;
      }
    }
    List<Stretch> stretches = new ArrayList<>();
    long start = 0;
    long rowBytes = 0;
    boolean afterSeam = false;
    for (Map.Entry<Long, Long> change : changes.entrySet()) {
      long end = change.getKey();
      long wanted = wantedBefore.applyAsLong(end) - wantedBefore.applyAsLong(start);
      afterSeam |= seams.contains(start);
      if (wanted > 0) {
        stretches.add(new Stretch(new RowRange(start, end), wanted, rowBytes, afterSeam));
        afterSeam = false;
      }
      start = end;
      rowBytes += change.getValue();
    }
    return stretches;
  }

  private static RowSizes read(Snapshot snapshot, FragmentMetadata fragment, IntPredicate isRead) {
    long rows = fragment.getPhysicalRows();
    // A column of no bytes, so that the stretches cover a fragment that has no file for the rest.
    List<FileFooter.Pages> pages =
        new ArrayList<>(List.of(FileFooter.Pages.of(PageSize.uneven(rows, 0))));
    for (DataFile file : fragment.getFiles()) {
      List<Integer> columns = FileFooter.columnsOf(file, isRead);
      if (!columns.isEmpty()) {
        pages.addAll(
            snapshot.cached(
                new FileKey(snapshot.id().table(), file.getPath(), columns),
                () ->
                    FileFooter.pages(
                            Manifest.homeOf(snapshot, file.getBaseId()),
                            file.getPath(),
                            rows,
                            columns)
                        .orElse(List.of(FileFooter.Pages.of(PageSize.unknown(rows, 0))))));
      }
    }
    return new RowSizes(pages);
  }

  private static Set<ColumnPath> varying(Snapshot snapshot, Collection<ColumnPath> columns) {
    Schema schema = snapshot.schema();
    Set<ColumnPath> varying =
        columns.stream()
            .filter(column -> Columns.find(schema, column).filter(RowWidth::varies).isPresent())
            .collect(toSet());
    return varying.isEmpty() || snapshot.hasReliableRowCounts() ? varying : Set.of();
  }

  private static boolean isIn(ColumnPath field, Set<ColumnPath> columns) {
    return IntStream.rangeClosed(1, field.names().size())
        .anyMatch(depth -> columns.contains(new ColumnPath(field.names().subList(0, depth))));
  }
}
