package org.lance.spark.core.store.scan;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.lance.index.IndexType;
import org.lance.ipc.ScanOptions;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.store.page.PageSeams;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.FilterText;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.zone.SnapshotZones;

/**
 * A condition in Lance's SQL, ready for a scan.
 *
 * @param text empty if every row passes
 * @param useIndexes whether Lance may use its scalar indexes, which requires that they are known to
 *     evaluate this filter correctly
 * @param columns the stored columns that Lance reads to evaluate it
 */
public record RowFilter(String text, boolean useIndexes, List<ColumnPath> columns)
    implements Serializable {
  public static final RowFilter NONE = new RowFilter("", false);

  /**
   * An index with more segments is not used, since each scan loads every segment, at a few
   * milliseconds each.
   */
  private static final int MAX_SEGMENTS = 16;

  private static final int MAX_SHOWN = 500;

  /** An ngram index finds no row for a text that has none of the trigrams that it keeps. */
  private static final Pattern HAS_TRIGRAM = Pattern.compile("(?=.*?\\p{Alnum}{3})\\p{Print}*");

  /** Creates a filter that needs no stored column but those that the scan returns. */
  public RowFilter(String text, boolean useIndexes) {
    this(text, useIndexes, List.of());
  }

  /** Creates the filter for a condition, which {@link FilterText} must be able to express. */
  public static RowFilter of(Condition condition, Snapshot snapshot, boolean indexesAllowed) {
    if (condition.equals(Condition.TRUE)) {
      return NONE;
    }
    return new RowFilter(
        FilterText.of(condition, snapshot.schema()).orElseThrow(),
        indexesAllowed && condition.leaves().allMatch(leaf -> indexesAreCorrectFor(leaf, snapshot)),
        condition.leaves().map(Condition.Leaf::column).distinct().toList());
  }

  /** Returns a filter that selects rows by id. Lance reads no other rows for it. */
  public static RowFilter ofIds(LongStream rowIds) {
    String ids = rowIds.mapToObj(Long::toString).collect(joining(","));
    return new RowFilter(ids.isEmpty() ? "false" : Columns.ROW_ID + " IN (" + ids + ")", false);
  }

  /** Whether it reads an array or a map. Lance can fail to; see {@link PageSeams}. */
  public boolean readsLists(Snapshot snapshot) {
    return columns.stream()
        .flatMap(column -> Columns.find(snapshot.schema(), column).stream())
        .anyMatch(Columns::containsList);
  }

  public boolean isNone() {
    return text.isEmpty();
  }

  /** The filter as EXPLAIN shows it. */
  public String describe() {
    if (isNone()) {
      return "none";
    }
    return text.length() <= MAX_SHOWN ? text : text.substring(0, MAX_SHOWN) + "...";
  }

  void applyTo(ScanOptions.Builder scan) {
    scan.useScalarIndex(useIndexes);
    if (!isNone()) {
      scan.filter(text);
    }
  }

  public RowFilter and(RowFilter other) {
    if (isNone() || other.isNone()) {
      return isNone() ? other : this;
    }
    return new RowFilter(
        text + " AND " + other.text,
        useIndexes && other.useIndexes,
        Stream.concat(columns.stream(), other.columns.stream()).toList());
  }

  private static boolean indexesAreCorrectFor(Condition.Leaf leaf, Snapshot snapshot) {
    ColumnPath column = leaf.column();
    List<IndexSegment> segments = snapshot.indexSegmentsOn(column);
    if (segments.size() > MAX_SEGMENTS || snapshot.fieldPaths().isEmpty()) {
      return false;
    }
    return segments.stream().allMatch(index -> isCorrectFor(leaf, index, snapshot));
  }

  /** Whether an index gives a leaf's rows, or is of a kind that Lance does not ask for them. */
  private static boolean isCorrectFor(Condition.Leaf leaf, IndexSegment index, Snapshot snapshot) {
    if (index.isZonemap()) {
      return new SnapshotZones(snapshot).isSafeForLance(leaf.column());
    }
    // Btrees, bitmaps and Bloom filters return wrong rows for NaNs, and the first two for
    // substrings.
    boolean isNonFloatComparison =
        leaf instanceof Condition.In
            && Columns.find(snapshot.schema(), leaf.column())
                .filter(field -> field.getType() instanceof ArrowType.FloatingPoint)
                .isEmpty();
    if (index.losesDeferredRows()
        && snapshot.indexSegments().stream().anyMatch(IndexSegment::marksDeferredRemap)) {
      // Nothing shows whether it has been extended since.
      return false;
    }
    if (index.is(IndexType.BTREE) || index.is(IndexType.BITMAP)) {
      return isNonFloatComparison;
    }
    if (snapshot.awaitsRemap(index)) {
      return false;
    }
    if (index.is(IndexType.BLOOM_FILTER)) {
      // It holds row addresses, which Lance takes for row ids.
      return isNonFloatComparison && !snapshot.hasStableRowIds();
    }
    if (index.is(IndexType.NGRAM) && leaf instanceof Condition.Contains contains) {
      return !contains.negated() && HAS_TRIGRAM.matcher(contains.text()).matches();
    }
    return index.is(IndexType.NGRAM) || index.isLabelList() || index.isText();
  }
}
