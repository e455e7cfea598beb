package org.lance.spark.core.store.zone;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.index.scalar.ZoneStats;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.Range;
import org.lance.spark.core.predicate.Value;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.StoredType;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.SnapshotId;
import org.lance.spark.core.zone.ColumnZones;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.FragmentLabel;
import org.lance.spark.core.zone.RowRange;
import org.lance.spark.core.zone.RowRanges;
import org.lance.spark.core.zone.TableZones;
import org.lance.spark.core.zone.Zone;

/** Reads a snapshot's zonemaps, and drops whatever in them cannot be trusted. */
public final class SnapshotZones implements TableZones {
  private record Key(SnapshotId snapshot, ColumnPath column)
      implements MetadataCache.VersionKey<ColumnZones> {
    @Override
    public long bytesOf(ColumnZones zones) {
      return zones.byFragment().values().stream()
          .flatMap(List::stream)
          .mapToLong(Key::bytesOfZone)
          .sum();
    }

    /**
     * Estimates a zone's heap size. Lance does not truncate string bounds, so they may dominate.
     */
    private static long bytesOfZone(Zone zone) {
      long bytes = 256;
      for (Range range : zone.values().ranges()) {
        if (range.low().value() instanceof Value.StringValue low
            && range.high().value() instanceof Value.StringValue high) {
          bytes += 2L * (low.value().length() + high.value().length());
        }
      }
      return bytes;
    }
  }

  private final Snapshot snapshot;

  public SnapshotZones(Snapshot snapshot) {
    this.snapshot = snapshot;
  }

  @Override
  public List<FragmentInfo> fragments() {
    return snapshot.fragments();
  }

  @Override
  public ColumnZones zones(ColumnPath column) {
    return snapshot.cached(new Key(snapshot.id(), column), () -> load(column));
  }

  @Override
  public FragmentLabel labelOf(FragmentInfo fragment) {
    return FileLabels.of(snapshot).getOrDefault(fragment.id(), FragmentLabel.NONE);
  }

  /** The columns that have a zonemap. Unlike {@link #zones}, this reads no index file. */
  public Set<ColumnPath> mappedColumns() {
    return snapshot.indexSegments().stream()
        .filter(IndexSegment::isZonemap)
        .flatMap(index -> index.columns().stream())
        .collect(toSet());
  }

  /**
   * Whether a column's zonemap has zones for a fragment. The index's fragment list may include a
   * fragment that has no zones, so the zones themselves are checked. For a type without zone bounds
   * no zones are loaded, and only the list is checked.
   */
  public boolean covers(ColumnPath column, FragmentInfo fragment) {
    return typeWithBounds(snapshot.schema(), column).isPresent()
        ? zones(column).covers(fragment)
        : snapshot.indexSegmentsOn(column).stream()
            .anyMatch(index -> index.isZonemap() && index.fragments().contains(fragment.id()));
  }

  /**
   * Whether a column's zonemap still holds zones for a fragment in which the column has since been
   * rewritten. Extending it would keep those beside the new ones.
   */
  public boolean hasOutdatedZones(ColumnPath column) {
    Set<Integer> listed = listedFragments(column);
    // Only an uncovered fragment that is no newer than a covered one, or has several files, can be.
    int newestListed = listed.stream().max(Integer::compare).orElse(Integer.MAX_VALUE);
    Set<Integer> suspects =
        fragments().stream()
            .map(FragmentInfo::id)
            .filter(id -> !listed.contains(id) && (id < newestListed || hasSeveralFiles(id)))
            .collect(toSet());
    return !suspects.isEmpty()
        && (typeWithBounds(snapshot.schema(), column).isEmpty()
            || ZoneFiles.read(snapshot, column).stream()
                .anyMatch(zone -> suspects.contains(zone.getFragmentId())));
  }

  private boolean hasSeveralFiles(int fragment) {
    return snapshot.call(
        "list the files of",
        dataset -> dataset.getFragment(fragment).metadata().getFiles().size() > 1);
  }

  /**
   * Whether Lance finds every row when it uses the column's zonemap itself. Lance loses rows if the
   * table has stable row ids, or if a compaction has left zones that refer to removed fragments.
   */
  public boolean isSafeForLance(ColumnPath column) {
    if (snapshot.hasStableRowIds()
        || snapshot.indexSegmentsOn(column).stream().anyMatch(snapshot::awaitsRemap)) {
      return false;
    }
    Set<Integer> listedFragments = listedFragments(column);
    ColumnZones zones = zones(column);
    return fragments().stream()
        .allMatch(fragment -> zones.covers(fragment) || !listedFragments.contains(fragment.id()));
  }

  /**
   * Loads a column's usable zones. A fragment's zones are used only if the fragment is live and the
   * index still lists it: Lance keeps the zones of removed fragments, and of fragments whose column
   * has since been rewritten.
   */
  private ColumnZones load(ColumnPath column) {
    Set<Integer> listedFragments = listedFragments(column);
    Optional<StoredType> type = typeWithBounds(snapshot.schema(), column);
    if (listedFragments.isEmpty() || type.isEmpty()) {
      return ColumnZones.UNKNOWN;
    }
    Map<Integer, List<Zone>> stored = new HashMap<>();
    for (ZoneStats zone : ZoneFiles.read(snapshot, column)) {
      stored
          .computeIfAbsent(zone.getFragmentId(), id -> new ArrayList<>())
          .add(
              new Zone(
                  new RowRange(zone.getZoneStart(), zone.getZoneStart() + zone.getZoneLength()),
                  values(zone, type.get())));
    }
    Map<Integer, List<Zone>> usable = new HashMap<>();
    for (FragmentInfo fragment : fragments()) {
      List<Zone> zones = stored.get(fragment.id());
      if (zones != null
          && listedFragments.contains(fragment.id())
          && isConsistent(zones, fragment)) {
        usable.put(fragment.id(), List.copyOf(zones));
      }
    }
    return new ColumnZones(usable);
  }

  public static Optional<StoredType> typeWithBounds(Schema schema, ColumnPath column) {
    return Columns.find(schema, column).flatMap(StoredType::of).filter(StoredType::hasZoneBounds);
  }

  /**
   * Returns the fragments that every zonemap on the column lists as covered. If there are several
   * zonemaps, Lance does not say which one it uses.
   */
  private Set<Integer> listedFragments(ColumnPath column) {
    Map<String, Set<Integer>> byIndex = new HashMap<>();
    snapshot.indexSegmentsOn(column).stream()
        .filter(IndexSegment::isZonemap)
        .forEach(
            segment ->
                byIndex
                    .computeIfAbsent(segment.name(), name -> new HashSet<>())
                    .addAll(segment.fragments()));
    Set<Integer> listedByAll = new HashSet<>(byIndex.values().stream().findAny().orElse(Set.of()));
    byIndex.values().forEach(listedByAll::retainAll);
    return listedByAll;
  }

  /**
   * Whether the zones are consistent with the fragment: they lie inside it and span at least its
   * live rows. Only rows that were deleted before the zonemap was built may be left out.
   */
  private static boolean isConsistent(List<Zone> zones, FragmentInfo fragment) {
    RowRanges covered = new RowRanges(zones.stream().map(Zone::rows).toList());
    return covered.rowCount() >= fragment.liveRows()
        && covered.equals(covered.intersect(fragment.allRows()));
  }

  private static Domain values(ZoneStats zone, StoredType type) {
    boolean hasNull = zone.getNullCount() > 0;
    if (zone.getMin() == null || zone.getMax() == null) {
      return hasNull && zone.getMin() == null && zone.getMax() == null
          ? Domain.ONLY_NULL
          : Domain.EVERYTHING;
    }
    return new Domain(List.of(type.zoneRange(zone.getMin(), zone.getMax())), hasNull);
  }
}
