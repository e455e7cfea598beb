package org.lance.spark.core.store.text;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.lance.index.IndexType;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.index.IndexParameters.Text;
import org.lance.spark.core.store.index.Indexes;
import org.lance.spark.core.store.index.ScalarSettings;
import org.lance.spark.core.store.index.StoredRequests;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.InterleavedIds;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * The text index of a column.
 *
 * @param segments those that may be searched, and that have live rows
 * @param isAlone whether the column has no other segment of any text index. Lance cannot be told
 *     which to search
 */
public record TextIndex(
    String name, ColumnPath column, Text settings, List<IndexSegment> segments, boolean isAlone) {

  /** Returns the column's newest text index, or fails. */
  public static TextIndex of(Snapshot table, ColumnPath column) {
    List<IndexSegment> all =
        table.indexSegmentsOn(column).stream()
            .filter(segment -> segment.type() == IndexType.INVERTED)
            .toList();
    IndexSegment newest =
        all.stream()
            .filter(segment -> isSearchable(table, segment))
            .max(Comparator.comparingLong(IndexSegment::builtOn))
            .orElseThrow(() -> missing(table, column.toString()));
    List<IndexSegment> segments =
        all.stream()
            .filter(segment -> segment.name().equals(newest.name()) && segment.isText())
            .filter(segment -> !table.awaitsRemap(segment))
            .filter(segment -> !Indexes.liveAmong(table, segment.fragments()).isEmpty())
            .toList();
    Text settings = StoredRequests.text(table, newest);
    // Refuses a tokenizer that lance-core lacks.
    settings.tokenizer();
    return new TextIndex(newest.name(), column, settings, segments, segments.equals(all));
  }

  /** Returns the columns that have a text index, or fails if there is none. */
  public static List<ColumnPath> columnsOf(Snapshot table) {
    List<ColumnPath> columns =
        table.indexSegments().stream()
            .filter(segment -> isSearchable(table, segment))
            .map(segment -> segment.columns().get(0))
            .distinct()
            .toList();
    if (columns.isEmpty()) {
      throw missing(table, "any column");
    }
    return columns;
  }

  public boolean covers(FragmentInfo fragment) {
    return segments.stream().anyMatch(segment -> segment.fragments().contains(fragment.id()));
  }

  /** Returns why Lance must search the segments through a {@link ScratchIndex}, if it must. */
  Optional<String> whyBorrowed(Snapshot table) {
    if (InterleavedIds.affect(table, segments)) {
      return Optional.of(InterleavedIds.FAULT);
    }
    return isAlone || segments.isEmpty()
        ? Optional.empty()
        : Optional.of("Lance might search other segments of the column's text indexes");
  }

  /** The index as EXPLAIN shows it for a search of only the rows that it covers. */
  public String describeCovered(Snapshot table) {
    return name
        + whyBorrowed(table).map(why -> " (through a temporary table: " + why + ")").orElse("");
  }

  /** The index as EXPLAIN shows it. */
  public String describe(Snapshot table) {
    long unindexed =
        table.fragments().stream()
            .filter(fragment -> !covers(fragment))
            .mapToLong(FragmentInfo::liveRows)
            .sum();
    return describeCovered(table)
        + (unindexed == 0
            ? ""
            : " (each query indexes " + unindexed + " rows more, until OPTIMIZE INDEX)");
  }

  private static boolean isSearchable(Snapshot table, IndexSegment segment) {
    return segment.isText()
        && segment.columns().stream()
            .flatMap(column -> Columns.find(table.schema(), column).stream())
            .anyMatch(ScalarSettings::holdsText);
  }

  private static IllegalArgumentException missing(Snapshot table, String column) {
    return new IllegalArgumentException(
        "Version "
            + table.version()
            + " of the Lance table at "
            + table.location()
            + " has no text index on "
            + column
            + " that Spark can search. Build one with ALTER TABLE ... CREATE INDEX ... USING fts"
            + " (column).");
  }
}
