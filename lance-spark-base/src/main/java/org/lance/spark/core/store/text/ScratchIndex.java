package org.lance.spark.core.store.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.index.Index;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.IndexType;
import org.lance.operation.CreateIndex;
import org.lance.operation.ReserveFragments;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.commit.ScratchTable;
import org.lance.spark.core.store.index.IndexParameters.Text;
import org.lance.spark.core.store.index.ScalarSettings;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.zone.RowAddress;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * A temporary text index of the rows that a table's own index does not cover. Lance's search of
 * such rows takes AND for OR, finds no phrase and no misspelling, and miscounts words for its
 * scores.
 *
 * <p>The index may also <em>borrow</em> the table's segments, whose files stay where they are.
 * Lance then scores all rows from the statistics of them all, as if they were in one index.
 */
final class ScratchIndex implements AutoCloseable {
  private static final String COLUMN = "text";
  private static final String NAME = "words";
  private static final int CHUNK_BYTES = 16 << 20;
  private static final int CHUNK_ROWS = 1 << 18;

  /** Its fragments start above any table's, so that its ids differ from the borrowed ones. */
  private static final int FIRST_FRAGMENT = 1 << 30;

  private final Text settings;
  private final List<Index> borrowed;
  private final ScratchTable table;

  /** For each of its fragments, the table's id of each row. */
  private final List<long[]> rowIds = new ArrayList<>();

  /** The borrowed segments may have outdated entries for these rows. */
  private final Roaring64NavigableMap ownRows = new Roaring64NavigableMap();

  private final List<byte[]> chunk = new ArrayList<>();
  private LongStream.Builder chunkIds = LongStream.builder();
  private long chunkBytes;
  private @Nullable Snapshot finished;

  ScratchIndex(Text settings) {
    this(settings, List.of(), List.of());
  }

  private ScratchIndex(Text settings, List<Index> borrowed, List<TableLocation> homes) {
    this.settings = settings;
    this.borrowed = borrowed;
    this.table =
        new ScratchTable(
            new Schema(List.of(Field.nullable(COLUMN, ArrowType.Utf8.INSTANCE))), homes);
  }

  static ScratchIndex borrowing(Snapshot source, TextIndex index) {
    Set<UUID> wanted = index.segments().stream().map(IndexSegment::uuid).collect(toSet());
    List<Index> segments =
        source.lanceIndexes().stream().filter(segment -> wanted.contains(segment.uuid())).toList();
    List<Optional<Integer>> bases = segments.stream().map(Index::baseId).distinct().toList();
    return new ScratchIndex(
        index.settings(),
        segments.stream()
            .map(
                segment ->
                    Index.builder()
                        .uuid(segment.uuid())
                        .name(NAME)
                        .fields(List.of(0))
                        // Segments that list the same fragment abort the JVM.
                        .fragments(List.of())
                        .indexDetails(segment.indexDetails().orElseThrow())
                        .indexVersion(segment.indexVersion())
                        .datasetVersion(1)
                        .baseId(1 + bases.indexOf(segment.baseId()))
                        .build())
            .toList(),
        bases.stream().map(base -> Manifest.homeOf(source, base)).toList());
  }

  /** Adds the text of some of a table's rows. Each element of an array is a document. */
  void addAll(
      Snapshot source, ColumnPath column, List<FragmentSlices> slices, Runnable checkCancelled) {
    int batchRows = RowWidth.batchRows(RowWidth.of(source, List.of(column.root())));
    SliceReader.forEachBatch(
        source,
        new ScanSpec(List.of(column), RowFilter.NONE, batchRows).withRowIds(),
        slices,
        batch -> {
          checkCancelled.run();
          FieldVector ids = batch.getVector(Columns.ROW_ID);
          for (int row = 0; row < batch.getRowCount(); row++) {
            ownRows.addLong(Longs.at(ids, row));
            addValue(Longs.at(ids, row), batch.getVector(column.root()).getObject(row));
          }
        });
  }

  void add(long rowId, byte[] text) {
    chunk.add(text);
    chunkIds.add(rowId);
    chunkBytes += text.length;
    if (chunkBytes >= CHUNK_BYTES || chunk.size() == CHUNK_ROWS) {
      flush();
    }
  }

  /** Builds the index. No row can be added afterwards. */
  void finish() {
    // Lance searches no table that has no rows.
    if (rowIds.isEmpty() && chunk.isEmpty()) {
      add(-1, new byte[0]);
    }
    flush();
    table.createIndex(
        IndexOptions.builder(
                List.of(COLUMN),
                IndexType.INVERTED,
                IndexParams.builder().setScalarIndexParams(ScalarSettings.of(settings)).build())
            .withIndexName(NAME)
            .build());
    if (!borrowed.isEmpty()) {
      table.commit(CreateIndex.builder().withNewIndices(borrowed).build());
    }
    finished = table.open();
  }

  /** See {@link TextSearch#run}. The hits have the ids of the table that the rows came from. */
  long run(Clause clause, long limit, Consumer<List<Hit>> action) {
    Snapshot scratch = requireNonNull(finished);
    return TextSearch.scan(
        scratch,
        ScanSpec.ofIds(RowFilter.NONE, Columns.ROW_ID).options(scratch.schema()),
        clause.on(COLUMN),
        limit,
        hits -> action.accept(hits.stream().flatMap(this::inSource).toList()));
  }

  /** Whether this index has the row's current text, so that no other may answer for it. */
  boolean owns(long rowId) {
    return ownRows.contains(rowId);
  }

  @Override
  public void close() {
    try (table) {
      if (finished != null) {
        finished.close();
      }
    }
  }

  private Stream<Hit> inSource(Hit hit) {
    int fragment = RowAddress.fragmentOf(hit.rowId()) - FIRST_FRAGMENT;
    if (fragment < 0) {
      return owns(hit.rowId()) ? Stream.empty() : Stream.of(hit);
    }
    return Stream.of(new Hit(rowIds.get(fragment)[(int) hit.rowId()], hit.value()));
  }

  /** A struct was read with only the field that leads to the text. */
  private void addValue(long rowId, @Nullable Object value) {
    if (value instanceof Map<?, ?> struct) {
      struct.values().forEach(field -> addValue(rowId, field));
    } else if (value instanceof List<?> elements) {
      elements.forEach(element -> addValue(rowId, element));
    } else if (value != null) {
      add(rowId, value.toString().getBytes(UTF_8));
    }
  }

  private void flush() {
    if (chunk.isEmpty()) {
      return;
    }
    if (rowIds.isEmpty()) {
      table.commit(ReserveFragments.builder().numFragments(FIRST_FRAGMENT - 1).build());
    }
    table.append(
        batch -> {
          VarCharVector texts = (VarCharVector) batch.getVector(0);
          texts.allocateNew(Math.max(1, chunkBytes), chunk.size());
          IntStream.range(0, chunk.size()).forEach(row -> texts.set(row, chunk.get(row)));
          batch.setRowCount(chunk.size());
        });
    rowIds.add(chunkIds.build().toArray());
    chunkIds = LongStream.builder();
    chunk.clear();
    chunkBytes = 0;
  }
}
