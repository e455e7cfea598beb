package org.lance.spark.core.store.index;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.lance.file.LanceFileReader;
import org.lance.file.LanceFileWriter;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.FileChecks;
import org.lance.spark.core.store.commit.NewerFeatures;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.LanceRuntime;
import org.lance.spark.core.store.table.Manifest;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.zone.SnapshotZones;
import org.lance.spark.core.zone.FragmentInfo;

/**
 * Adds the zones of new fragments to a zonemap. Tasks read the rows, and the driver joins their
 * zones into one segment. Lance's own call reads all of them in one process, and fails if there are
 * several segments.
 */
record ZonemapExtension(TaskRunner runner, Snapshot table, IndexRequest request) {
  /** Scans do not let Lance use an index that has more. */
  private static final int MAX_SEGMENTS = 16;

  private static final String FILE = "zonemap.lance";
  private static final int BATCH_ROWS = 1 << 15;

  /** Some fragments' zones, in the file of a segment. */
  private record Part(TableLocation home, UUID segment, Set<Integer> fragments) {}

  TableRef run(List<FragmentInfo> uncovered, long tasks) {
    NewerFeatures.requireWritable(table);
    List<BuiltSegment> built =
        new SegmentBuild(runner, table, request, null)
            .runTasks("Extending", SegmentPlanner.divide(uncovered, tasks));
    Set<Integer> fresh = uncovered.stream().map(FragmentInfo::id).collect(toSet());
    List<Part> parts = new ArrayList<>();
    built.forEach(
        segment ->
            parts.add(new Part(table.location(), segment.uuid, Set.copyOf(segment.fragments))));
    List<IndexSegment> absorbed = toAbsorb(fresh);
    for (IndexSegment old : absorbed) {
      Set<Integer> kept = new HashSet<>(liveIn(old).stream().map(FragmentInfo::id).toList());
      kept.removeAll(fresh);
      if (!kept.isEmpty()) {
        parts.add(new Part(Manifest.homeOf(table, old.base()), old.uuid(), kept));
      }
    }
    BuiltSegment joined = parts.size() == 1 ? built.get(0) : join(built.get(0), parts);
    Set<UUID> removed = absorbed.stream().map(IndexSegment::uuid).collect(toSet());
    return Commit.changingIndexes(
            table.ref(),
            List.of(joined.describe(request.name(), table.version(), Optional.empty())),
            table.lanceIndexes().stream().filter(index -> removed.contains(index.uuid())).toList())
        .send();
  }

  /**
   * Chooses the old segments whose zones are copied. Other programs can extend only a zonemap of
   * one segment, so it stays that way. Of several, only a minor one grows.
   */
  private List<IndexSegment> toAbsorb(Set<Integer> fresh) {
    List<IndexSegment> old =
        table.indexSegments().stream()
            .filter(segment -> segment.name().equals(request.name()))
            .sorted(Comparator.comparingLong(this::rowsOf))
            .toList();
    if (old.size() <= 1
        || new SnapshotZones(table).hasOutdatedZones(request.column())
        || old.stream().anyMatch(segment -> !Collections.disjoint(segment.fragments(), fresh))) {
      return old;
    }
    boolean hasMinor = 2 * rowsOf(old.get(0)) < rowsOf(old.get(old.size() - 1));
    return old.subList(0, Math.max(hasMinor ? 1 : 0, old.size() + 1 - MAX_SEGMENTS));
  }

  private BuiltSegment join(BuiltSegment first, List<Part> parts) {
    UUID uuid = UUID.randomUUID();
    Failures.attempt(
        "extend the zonemaps of",
        table.location(),
        () -> {
          try (LanceFileReader model = open(parts.get(0));
              LanceFileWriter file = table.location().createFile(pathOf(uuid), "2.0");
              VectorSchemaRoot zones =
                  VectorSchemaRoot.create(model.schema(), LanceRuntime.allocator())) {
            for (Part part : parts) {
              copy(part, zones, file);
            }
            return uuid;
          }
        });
    FileChecks.requireIndexFiles(table.location(), uuid);
    return first.copiedAs(uuid, parts.stream().flatMap(part -> part.fragments.stream()).toList());
  }

  private static void copy(Part part, VectorSchemaRoot zones, LanceFileWriter into)
      throws Exception {
    try (LanceFileReader file = open(part);
        ArrowReader batches = file.readAll(null, null, BATCH_ROWS)) {
      while (batches.loadNextBatch()) {
        VectorSchemaRoot batch = batches.getVectorSchemaRoot();
        long[] fragments = Longs.of(batch.getVector("fragment_id"));
        int[] kept =
            IntStream.range(0, fragments.length)
                .filter(row -> part.fragments.contains((int) fragments[row]))
                .toArray();
        zones.allocateNew();
        for (FieldVector column : zones.getFieldVectors()) {
          FieldVector from = batch.getVector(column.getName());
          IntStream.range(0, kept.length).forEach(row -> column.copyFromSafe(kept[row], row, from));
        }
        zones.setRowCount(kept.length);
        into.write(zones);
      }
    }
  }

  private static LanceFileReader open(Part part) throws IOException {
    return part.home.openFile(pathOf(part.segment));
  }

  private static String pathOf(UUID segment) {
    return "_indices/" + segment + "/" + FILE;
  }

  private List<FragmentInfo> liveIn(IndexSegment segment) {
    return Indexes.liveAmong(table, segment.fragments());
  }

  private long rowsOf(IndexSegment segment) {
    return SegmentPlanner.rowsOf(liveIn(segment));
  }
}
