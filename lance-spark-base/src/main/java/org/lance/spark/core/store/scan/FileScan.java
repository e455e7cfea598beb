package org.lance.spark.core.store.scan;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.util.AutoCloseables;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.file.LanceFileReader;
import org.lance.fragment.DataFile;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.LanceRuntime;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.RowAddress;
import org.lance.spark.core.zone.RowRange;
import org.lance.spark.core.zone.RowRanges;
import org.lance.util.Range;

/**
 * Reads a fragment of a wide table straight from its data files. For each column that it is asked
 * for, Lance's scanner takes time in the square of the table's columns before it reads a row. Here
 * it only finds the rows.
 */
final class FileScan implements SliceReader.Batches {
  /** In the scanner, this many steps take about 30 ms. */
  private static final long SLOW_STEPS = 1 << 20;

  private static final Set<String> ID_COLUMNS = Set.of(Columns.ROW_ID, Columns.ROW_ADDRESS);

  private final Snapshot snapshot;
  private final ScanSpec spec;
  private final FragmentSlices slices;

  /** The open files, each with the table's names for the columns that are read from it. */
  private final Map<LanceFileReader, Map<String, String>> files = new LinkedHashMap<>();

  private final Map<ArrowReader, Map<String, String>> readers = new LinkedHashMap<>();

  /** Columns that were added with no values, and so are in no file. */
  private final List<Field> absent = new ArrayList<>();

  private final List<FieldVector> made = new ArrayList<>();
  private @Nullable LiveRows rows;
  private @Nullable VectorSchemaRoot batch;
  private long total = -1;
  private int done;

  private FileScan(Snapshot snapshot, ScanSpec spec, FragmentSlices slices) {
    this.snapshot = snapshot;
    this.spec = spec;
    this.slices = slices;
  }

  /** Whether a scan is worth reading this way, and needs nothing that only the scanner does. */
  static boolean suits(Snapshot snapshot, ScanSpec spec) {
    long fields = snapshot.fieldPaths().size();
    List<ColumnPath> stored =
        spec.columns().stream().filter(column -> !ID_COLUMNS.contains(column.root())).toList();
    return stored.size() * fields * fields >= SLOW_STEPS
        && snapshot.hasReliableRowCounts()
        && !Columns.hasMerged(snapshot.schema().getFields())
        && stored.stream()
            .allMatch(
                column ->
                    !column.isNested()
                        && Columns.find(snapshot.schema(), column)
                            .filter(field -> !Columns.isJson(field))
                            .isPresent());
  }

  /** Opens the fragment's files, unless one holds a column in another shape than the table's. */
  static Optional<SliceReader.Batches> open(
      Snapshot snapshot, ScanSpec spec, FragmentSlices slices) {
    FileScan scan = new FileScan(snapshot, spec, slices);
    boolean opened = false;
    try {
      opened = Failures.attempt("scan", snapshot.location(), scan::openFiles);
      return opened ? Optional.of(scan) : Optional.empty();
    } finally {
      if (!opened) {
        scan.close();
      }
    }
  }

  private boolean openFiles() throws IOException {
    Map<String, Field> wanted = new HashMap<>();
    spec.columns()
        .forEach(
            column ->
                Columns.find(snapshot.schema(), column)
                    .ifPresent(field -> wanted.put(column.root(), field)));
    FragmentMetadata fragment =
        snapshot.call(
            "list the files of", dataset -> dataset.getFragment(slices.fragment().id()).metadata());
    for (DataFile file : fragment.getFiles()) {
      Map<Integer, ColumnPath> paths = pathsByColumn(file);
      if (paths.values().stream().map(ColumnPath::root).anyMatch(wanted::containsKey)
          && !openFile(file, paths, wanted)) {
        return false;
      }
    }
    absent.addAll(wanted.values());
    return absent.stream().noneMatch(field -> field.getType() instanceof ArrowType.Struct);
  }

  /** Takes the columns that the file has out of {@code wanted}. It may know them by older names. */
  private boolean openFile(DataFile file, Map<Integer, ColumnPath> paths, Map<String, Field> wanted)
      throws IOException {
    LanceFileReader reader =
        Manifest.homeOf(snapshot, file.getBaseId()).openFile("data/" + file.getPath());
    Map<String, String> names = new LinkedHashMap<>();
    files.put(reader, names);
    boolean isFormat20 = file.getFileMinorVersion() == 0 || file.getFileMajorVersion() == 0;
    int column = 0;
    for (Field stored : reader.schema().getFields()) {
      int first = column;
      column += columnsOf(stored, isFormat20);
      ColumnPath path = paths.get(first);
      Field field = path == null ? null : wanted.remove(path.root());
      if (field != null) {
        // In format 2.0, the file reader fails on a list whose elements fill several pages.
        if ((isFormat20 && Columns.containsList(field))
            || !IntStream.range(first, column).allMatch(paths::containsKey)
            || !Columns.sameType(
                field,
                new Field(
                    field.getName(),
                    new FieldType(field.isNullable(), stored.getType(), null),
                    stored.getChildren()))) {
          return false;
        }
        names.put(stored.getName(), field.getName());
      }
    }
    return reader.numRows() == slices.fragment().physicalRows()
        && !Columns.hasMerged(reader.schema().getFields())
        && paths.values().stream().map(ColumnPath::root).noneMatch(wanted::containsKey);
  }

  /** Leaves out the file's columns that have been dropped, or replaced by another file's. */
  private Map<Integer, ColumnPath> pathsByColumn(DataFile file) {
    Map<Integer, ColumnPath> known = snapshot.fieldPaths();
    Map<Integer, ColumnPath> paths = new HashMap<>();
    for (int i = 0; i < file.getFields().length; i++) {
      ColumnPath path = known.get(file.getFields()[i]);
      if (path != null && file.getColumnIndices()[i] >= 0) {
        paths.put(file.getColumnIndices()[i], path);
      }
    }
    return paths;
  }

  /** From format 2.1 only leaves have a column. A vector is a leaf. */
  private static int columnsOf(Field field, boolean isFormat20) {
    if (field.getChildren().isEmpty()
        || (field.getType() instanceof ArrowType.FixedSizeList
            && field.getChildren().get(0).getChildren().isEmpty())) {
      return 1;
    }
    return (isFormat20 ? 1 : 0)
        + field.getChildren().stream().mapToInt(child -> columnsOf(child, isFormat20)).sum();
  }

  @Override
  public boolean next() {
    closeBatch();
    return Failures.attempt("read", snapshot.location(), this::load);
  }

  private boolean load() throws IOException {
    if (total < 0) {
      start();
    }
    if (done == total) {
      return false;
    }
    int count = (int) Math.min(spec.batchRows(), total - done);
    List<FieldVector> columns = new ArrayList<>();
    List<Field> fields = new ArrayList<>();
    for (Map.Entry<ArrowReader, Map<String, String>> reader : readers.entrySet()) {
      VectorSchemaRoot part = reader.getKey().getVectorSchemaRoot();
      if (!reader.getKey().loadNextBatch() || part.getRowCount() != count) {
        throw new IOException(
            "a data file gave a batch of " + part.getRowCount() + " rows for " + count);
      }
      for (FieldVector column : part.getFieldVectors()) {
        columns.add(column);
        fields.add(
            new Field(
                reader.getValue().get(column.getName()),
                column.getField().getFieldType(),
                column.getField().getChildren()));
      }
    }
    makeColumns(count);
    columns.addAll(made);
    made.forEach(column -> fields.add(column.getField()));
    batch = new VectorSchemaRoot(fields, columns, count);
    done += count;
    return true;
  }

  private void start() throws IOException {
    List<RowRange> ranges = slices.rows().ranges();
    if (!spec.filter().isNone()
        || slices.fragment().deletedRows() > 0
        || spec.columns().stream().map(ColumnPath::root).anyMatch(ID_COLUMNS::contains)) {
      LiveRows found = LiveRows.matching(snapshot, slices, spec.filter());
      rows = found;
      ranges =
          new RowRanges(
                  IntStream.range(0, found.count())
                      .mapToObj(row -> new RowRange(found.offsetOf(row), found.offsetOf(row) + 1))
                      .toList())
              .ranges();
    }
    total = ranges.stream().mapToLong(RowRange::length).sum();
    List<Range> read =
        ranges.stream().map(range -> new Range((int) range.start(), (int) range.end())).toList();
    for (Map.Entry<LanceFileReader, Map<String, String>> file : files.entrySet()) {
      List<String> names =
          file.getValue().keySet().stream()
              .map(name -> LanceNames.inIndexCall(ColumnPath.of(name)))
              .toList();
      if (total > 0) {
        readers.put(file.getKey().readAll(names, read, spec.batchRows()), file.getValue());
      }
    }
  }

  private void makeColumns(int count) {
    absent.forEach(field -> made.add(field.createVector(LanceRuntime.allocator())));
    for (ColumnPath column : spec.columns()) {
      if (ID_COLUMNS.contains(column.root())) {
        LiveRows found = requireNonNull(rows);
        long first = RowAddress.firstOf(slices.fragment().id());
        UInt8Vector ids = new UInt8Vector(column.root(), LanceRuntime.allocator());
        made.add(ids);
        for (int row = 0; row < count; row++) {
          ids.setSafe(
              row,
              column.root().equals(Columns.ROW_ID)
                  ? found.idOf(done + row)
                  : first + found.offsetOf(done + (long) row));
        }
      }
    }
    made.forEach(column -> column.setValueCount(count));
  }

  @Override
  public VectorSchemaRoot batch() {
    return requireNonNull(batch);
  }

  @Override
  public void close() {
    closeBatch();
    try {
      AutoCloseables.close(
          Stream.<AutoCloseable>concat(readers.keySet().stream(), files.keySet().stream())
              .toList());
    } catch (Exception e) {
      throw Failures.classify("close a scan of", snapshot.location(), e);
    }
  }

  private void closeBatch() {
    made.forEach(FieldVector::close);
    made.clear();
  }
}
