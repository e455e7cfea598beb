package org.lance.spark.core.store;

import java.util.List;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.FragmentMetadata;
import org.lance.file.LanceFileReader;
import org.lance.fragment.DataFile;
import org.lance.spark.core.predicate.ColumnPath;

/**
 * Reads new files before they are committed, where Lance might not be able to. Its decoder fails on
 * some pages in which a NULL struct stands over sparse or wide lists, and which pages those are
 * only its encoder knows.
 */
final class ReadBack {
  private static final int BATCH_ROWS = 1024;

  private ReadBack() {}

  static void requireReadable(
      TableLocation table, Schema schema, List<FragmentMetadata> fragments) {
    List<String> columns =
        schema.getFields().stream()
            .filter(field -> hasListInStruct(field, false))
            .map(Field::getName)
            .toList();
    for (String column : columns) {
      fragments.stream()
          .flatMap(fragment -> fragment.getFiles().stream())
          .forEach(file -> read(table, file, column));
    }
  }

  private static boolean hasListInStruct(Field field, boolean inStruct) {
    return switch (field.getType().getTypeID()) {
      case Struct ->
          field.getChildren().stream()
              .anyMatch(child -> hasListInStruct(child, inStruct || field.isNullable()));
      case List, LargeList, Map -> inStruct || hasListInStruct(field.getChildren().get(0), false);
      default -> false;
    };
  }

  private static void read(TableLocation table, DataFile file, String column) {
    try (LanceFileReader opened = table.openFile("data/" + file.getPath());
        ArrowReader reader =
            opened.readAll(List.of(Columns.inIndexCall(ColumnPath.of(column))), null, BATCH_ROWS)) {
      while (reader.loadNextBatch()) {
        reader.getVectorSchemaRoot().clear();
      }
    } catch (Exception e) {
      throw new StoreException(
          "Lance cannot read back what it has written of the column "
              + column
              + " of "
              + table
              + ", so nothing was changed. That happens where a NULL struct stands in for one with"
              + " an ARRAY or a MAP; store a struct of NULLs instead.",
          e);
    }
  }
}
