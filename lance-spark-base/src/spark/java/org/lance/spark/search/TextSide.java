package org.lance.spark.search;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.List;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.text.TextIndex;
import org.lance.spark.core.store.text.TextRanking;

/**
 * The search by words: a task for each column. A row has the score of its best column.
 *
 * @param indexes as EXPLAIN shows them
 */
record TextSide(List<TextRanking> parts, String indexes) implements Serializable {
  static TextSide of(PlannedScan rows, List<ColumnPath> named, String query, boolean indexedOnly) {
    try (Snapshot table = rows.snapshot().open()) {
      List<ColumnPath> columns = named.isEmpty() ? TextIndex.columnsOf(table) : named;
      return new TextSide(
          columns.stream()
              .map(column -> new TextRanking(rows, column, query, indexedOnly))
              .toList(),
          columns.stream()
              .map(column -> TextIndex.of(table, column))
              .map(index -> indexedOnly ? index.describeCovered(table) : index.describe(table))
              .collect(joining(", ")));
    }
  }
}
