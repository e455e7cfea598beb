package org.lance.spark.core.store.index;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.index.OptimizeOptions;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.FileChecks;
import org.lance.spark.core.store.commit.LanceCommit;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.zone.SnapshotZones;
import org.lance.spark.core.zone.FragmentInfo;

/** Brings the zonemaps of some columns up to date, so that they cover every fragment. */
public final class ZonemapRefresh {
  private ZonemapRefresh() {}

  /** Whether a zonemap on the column would let a scan skip rows. */
  public static boolean prunes(Schema schema, ColumnPath column) {
    return SnapshotZones.typeWithBounds(schema, column).isPresent();
  }

  /** Extends, creates or rebuilds the zonemaps, and returns the last version committed. */
  public static TableRef run(TableLocation table, List<ColumnPath> columns, IndexBuild builder) {
    List<IndexRequest> rebuilds = new ArrayList<>();
    TableRef refreshed =
        Commit.inLance(
                table,
                latest -> {
                  Map<Boolean, List<ColumnPath>> behind =
                      columns.stream()
                          .filter(column -> !uncovered(latest, column).isEmpty())
                          .collect(
                              Collectors.partitioningBy(
                                  column ->
                                      !builder.needsTasks(uncovered(latest, column))
                                          && canExtend(latest, column)));
                  rebuilds.clear();
                  rebuilds.addAll(requestsFor(latest, behind.getOrDefault(false, List.of())));
                  return extend(latest, behind.getOrDefault(true, List.of()));
                })
            .send();
    for (IndexRequest zonemap : rebuilds) {
      refreshed = Commit.inLance(table, latest -> rebuild(latest, zonemap, builder)).send();
    }
    return refreshed;
  }

  /** Builds or extends a zonemap, unless a writer that came first has just done so. */
  private static TableRef rebuild(Snapshot table, IndexRequest zonemap, IndexBuild builder) {
    List<FragmentInfo> uncovered = uncovered(table, zonemap.column());
    if (uncovered.isEmpty()) {
      return table.ref();
    }
    return builder.needsTasks(table.fragments()) || zonemapsOn(table, zonemap.column()).size() > 1
        ? builder.extendZonemap(zonemap, table, uncovered)
        : zonemap.buildAndCommit(table, null);
  }

  /**
   * Lance would try to merge a zonemap's segments, and throw. And it adds no zones for a fragment
   * that the zonemap lists already, as it does after a compaction.
   */
  private static boolean canExtend(Snapshot table, ColumnPath column) {
    List<IndexSegment> segments = zonemapsOn(table, column);
    SnapshotZones zones = new SnapshotZones(table);
    return !segments.isEmpty()
        && namesOf(segments).size() == segments.size()
        && !IndexRefresh.isEmptyAndNested(table, segments)
        && !zones.hasOutdatedZones(column)
        && table.fragments().stream()
            .filter(
                fragment ->
                    segments.stream()
                        .anyMatch(segment -> segment.fragments().contains(fragment.id())))
            .allMatch(fragment -> zones.covers(column, fragment));
  }

  /** Adds the new fragments' zones to the existing zonemaps, in one commit. */
  private static TableRef extend(Snapshot table, List<ColumnPath> columns) {
    if (columns.isEmpty()) {
      return table.ref();
    }
    List<String> names =
        columns.stream().flatMap(column -> namesOf(zonemapsOn(table, column)).stream()).toList();
    SnapshotZones zones = new SnapshotZones(table);
    Set<Integer> uncovered =
        table.fragments().stream()
            .filter(
                fragment -> !columns.stream().allMatch(column -> zones.covers(column, fragment)))
            .map(FragmentInfo::id)
            .collect(toSet());
    FileChecks.requireReadable(table, uncovered::contains);
    return LanceCommit.run(
        table,
        "extend the zonemaps of",
        dataset -> dataset.optimizeIndices(OptimizeOptions.builder().indexNames(names).build()));
  }

  /** Returns a request for each of the columns' zonemaps, or for a new one where there is none. */
  private static List<IndexRequest> requestsFor(Snapshot table, List<ColumnPath> columns) {
    Set<String> takenNames =
        new HashSet<>(table.indexSegments().stream().map(IndexSegment::name).toList());
    List<IndexRequest> requests = new ArrayList<>();
    for (ColumnPath column : columns) {
      Set<String> names = namesOf(zonemapsOn(table, column));
      names.forEach(
          name ->
              requests.add(
                  StoredRequests.of(table, Indexes.segmentsOf(table, name)).orElseThrow()));
      if (names.isEmpty()) {
        String name = String.join("_", column.names()) + "_zonemap";
        while (!takenNames.add(name)) {
          name += "_";
        }
        requests.add(new IndexRequest(name, column, IndexParameters.Zonemap.DEFAULT));
      }
    }
    return requests;
  }

  private static List<FragmentInfo> uncovered(Snapshot table, ColumnPath column) {
    SnapshotZones zones = new SnapshotZones(table);
    return table.fragments().stream().filter(fragment -> !zones.covers(column, fragment)).toList();
  }

  private static List<IndexSegment> zonemapsOn(Snapshot table, ColumnPath column) {
    return table.indexSegmentsOn(column).stream().filter(IndexSegment::isZonemap).toList();
  }

  private static Set<String> namesOf(List<IndexSegment> segments) {
    return new TreeSet<>(segments.stream().map(IndexSegment::name).toList());
  }
}
