package org.lance.spark.core.store.index;

import static java.util.stream.Collectors.groupingBy;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.lance.index.Index;
import org.lance.index.IndexCriteria;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.NewerFeatures;
import org.lance.spark.core.store.ivf.ListFileSummary;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.zone.SnapshotZones;
import org.lance.spark.core.zone.FragmentInfo;

/** Lists, judges and drops the indexes that a table has. */
public final class Indexes {
  /**
   * With stable row ids, a compaction makes these claim new fragments that they do not describe.
   */
  private static final Set<String> BY_ADDRESS = Set.of("bloomfilter", "rtree");

  /** An index, and the live fragments that it does and does not cover. */
  public record Coverage(
      String name,
      List<ColumnPath> columns,
      String type,
      List<FragmentInfo> indexed,
      List<FragmentInfo> unindexed) {}

  private Indexes() {}

  /** Lists the indexes, with those that are too new for lance-core. */
  public static List<Coverage> list(Snapshot table) {
    return byName(withHidden(table)).values().stream()
        .map(
            segments -> {
              Map<Boolean, List<FragmentInfo>> covered =
                  table.fragments().stream()
                      .collect(
                          Collectors.partitioningBy(fragment -> covers(table, segments, fragment)));
              IndexSegment first = segments.get(0);
              return new Coverage(
                  first.name(),
                  first.columns(),
                  typeOf(table, first),
                  covered.getOrDefault(true, List.of()),
                  covered.getOrDefault(false, List.of()));
            })
        .toList();
  }

  /** Returns an index's own spelling of its name. A name that is spelt exactly so comes first. */
  public static String nameOf(Snapshot table, String name) {
    Set<String> names = byName(withHidden(table)).keySet();
    return names.contains(name)
        ? name
        : names.stream().filter(name::equalsIgnoreCase).findFirst().orElse(name);
  }

  public static void drop(Snapshot table, String name) {
    segmentsOf(table, name);
    List<Index> segments =
        Manifest.of(table).indexes().stream().filter(index -> index.name().equals(name)).toList();
    Commit.changingIndexes(table.ref(), List.of(), segments).send();
  }

  /** Returns the names of the indexes whose segments pass a test. */
  public static List<String> namesOf(
      Snapshot table, BiPredicate<Snapshot, List<IndexSegment>> test) {
    return byName(table.indexSegments()).values().stream()
        .filter(segments -> test.test(table, segments))
        .map(segments -> segments.get(0).name())
        .toList();
  }

  public static List<FragmentInfo> liveAmong(Snapshot table, Set<Integer> ids) {
    return table.fragments().stream().filter(fragment -> ids.contains(fragment.id())).toList();
  }

  /** Whether lance-core lists a segment, but would misread or damage it. */
  public static boolean isForeign(Snapshot table, IndexSegment segment) {
    return !segment.format().isKnown() || ListFileSummary.of(table, segment).hasNewerCodes();
  }

  /** Lists the segments whose fragments a compaction must leave as they are. */
  public static List<IndexSegment> blockingCompaction(Snapshot table) {
    return table.indexSegments().stream()
        .filter(segment -> !segment.columns().isEmpty())
        .filter(
            segment ->
                (table.hasStableRowIds() && BY_ADDRESS.contains(segment.format().kind()))
                    || isForeign(table, segment))
        .toList();
  }

  private static boolean covers(
      Snapshot table, List<IndexSegment> segments, FragmentInfo fragment) {
    IndexSegment first = segments.get(0);
    return segments.stream().anyMatch(segment -> segment.fragments().contains(fragment.id()))
        && (!first.isZonemap()
            || new SnapshotZones(table).covers(first.columns().get(0), fragment));
  }

  /**
   * Only {@code describeIndices} tells the kinds of vector index apart. It is unsafe while an index
   * remap is deferred, and without reliable row counts.
   */
  private static String typeOf(Snapshot table, IndexSegment index) {
    if (!index.isVector() && !index.format().kind().isEmpty()) {
      return index.format().kind();
    }
    IndexCriteria named = new IndexCriteria.Builder().hasName(index.name()).build();
    String type =
        table.indexSegments().stream().anyMatch(IndexSegment::marksDeferredRemap)
                || !table.hasReliableRowCounts()
            ? String.valueOf(index.type())
            : table.call(
                "describe an index of",
                dataset -> dataset.describeIndices(named).get(0).getIndexType());
    return type.toLowerCase(Locale.ROOT);
  }

  private static List<IndexSegment> withHidden(Snapshot table) {
    return Stream.concat(
            table.indexSegments().stream(),
            IndexSegment.describe(table, NewerFeatures.hiddenIndexes(table)).stream())
        .toList();
  }

  /** Leaves out the system indexes, which have no columns. */
  private static Map<String, List<IndexSegment>> byName(List<IndexSegment> segments) {
    return segments.stream()
        .filter(index -> !index.columns().isEmpty())
        .collect(groupingBy(IndexSegment::name, TreeMap::new, Collectors.toList()));
  }

  static List<IndexSegment> segmentsOf(Snapshot table, String name) {
    Map<String, List<IndexSegment>> indexes = byName(withHidden(table));
    return Optional.ofNullable(indexes.get(name))
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "The Lance table at "
                        + table.location()
                        + " has no index "
                        + name
                        + ". Its indexes are "
                        + indexes.keySet()
                        + "."));
  }
}
