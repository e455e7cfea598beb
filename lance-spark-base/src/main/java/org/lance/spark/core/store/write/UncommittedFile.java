package org.lance.spark.core.store.write;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.BasePath;
import org.lance.Dataset;
import org.lance.FragmentMetadata;
import org.lance.Transaction;
import org.lance.file.LanceFileReader;
import org.lance.fragment.DataFile;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.ScanOptions;
import org.lance.operation.Append;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.page.PageSeams;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.zone.RowRange;
import org.lance.util.Range;

/** Reads a column of a data file that no version of its table holds yet. */
record UncommittedFile(TableLocation table, Schema schema, FragmentMetadata fragment) {
  private static final int BASE_ID = 1;

  /** Cuts the file into the ranges of rows that can be decoded together. */
  List<RowRange> sections() {
    return format().equals("2.0")
        ? List.of(new RowRange(0, fragment.getPhysicalRows()))
        : PageSeams.sections(table, file(), fragment.getPhysicalRows());
  }

  /** Decodes a column's values in each of the sections, and returns how many there were. */
  long decode(String column, List<RowRange> sections, int batchRows) throws Exception {
    ColumnPath path = ColumnPath.of(column);
    LongAdder rows = new LongAdder();
    Consumer<VectorSchemaRoot> count = batch -> rows.add(batch.getRowCount());
    // In format 2.0, Lance's file reader fails on a list whose elements fill several pages.
    if (format().equals("2.0") || Columns.hasMerged(schema.getFields())) {
      scan(List.of(path), sections, batchRows, count);
      return rows.sum();
    }
    try (LanceFileReader file = table.openFile("data/" + file().getPath())) {
      for (RowRange section : sections) {
        Range range = new Range((int) section.start(), (int) section.end());
        drain(
            file.readAll(List.of(LanceNames.inIndexCall(path)), List.of(range), batchRows), count);
      }
    }
    return rows.sum();
  }

  /** Passes on the batches of some columns in each of the sections. */
  void scan(
      List<ColumnPath> columns,
      List<RowRange> sections,
      int batchRows,
      Consumer<VectorSchemaRoot> action)
      throws Exception {
    ScanOptions.Builder scan = new ScanSpec(columns, RowFilter.NONE, batchRows).options(schema);
    try (Dataset standIn = standInTable()) {
      for (RowRange section : sections) {
        try (LanceScanner scanner =
            standIn.newScan(scan.offset(section.start()).limit(section.length()).build())) {
          drain(scanner.scanBatches(), action);
        }
      }
    }
  }

  private DataFile file() {
    return fragment.getFiles().get(0);
  }

  private static void drain(ArrowReader reader, Consumer<VectorSchemaRoot> action)
      throws IOException {
    try (reader) {
      while (reader.loadNextBatch()) {
        action.accept(reader.getVectorSchemaRoot());
      }
    }
  }

  /** Returns a table in memory, whose one fragment is the file where it lies. */
  private Dataset standInTable() {
    try (Dataset empty =
        FileLayout.inMemory(schema, format())
            .initialBases(List.of(new BasePath(BASE_ID, Optional.of("table"), table.uri(), true)))
            .storageOptions(table.options())
            .execute()) {
      DataFile file = file();
      DataFile renumbered =
          FileLayout.of(empty, schema, format())
              .describe(file.getPath(), file.getFileSizeBytes(), BASE_ID);
      FragmentMetadata only =
          new FragmentMetadata(0, List.of(renumbered), fragment.getPhysicalRows(), null, null);
      try (Transaction append =
          new Transaction.Builder()
              .readVersion(empty.version())
              .operation(Append.builder().fragments(List.of(only)).build())
              .build()) {
        return empty.commitTransaction(append);
      }
    }
  }

  private String format() {
    return file().getFileMajorVersion() + "." + file().getFileMinorVersion();
  }
}
