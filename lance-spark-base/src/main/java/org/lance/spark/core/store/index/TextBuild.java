package org.lance.spark.core.store.index;

import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.lance.index.IndexOptions;
import org.lance.index.IndexType;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.FileChecks;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreFile;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowAddress;

/**
 * Builds a text index of one segment. Each task writes partitions of it, and the driver only lists
 * them. Lance's merge of whole segments would hold the entire index in the driver's memory.
 */
record TextBuild(TaskRunner runner, Snapshot table, IndexRequest request) {
  TableRef run(List<List<FragmentInfo>> groups) {
    // Checks the parameters before any task starts.
    request.toLance(table);
    UUID segment = UUID.randomUUID();
    List<BuiltSegment> parts =
        runner.run(
            SegmentBuild.describeJob("Building", request.name(), table),
            BuiltSegment.class,
            groups.stream().map(group -> task(request, table.ref(), segment, group)).toList());
    if (groups.stream().noneMatch(group -> hasPartition(segment, group))) {
      // There is no word in the table, and Lance refuses to list no partitions.
      return request.buildAndCommit(table, null);
    }
    table.run(
        request.action(),
        dataset ->
            dataset.mergeIndexMetadata(segment.toString(), IndexType.INVERTED, Optional.empty()));
    FileChecks.requireIndexFiles(table.location(), segment);
    return Commit.changingIndexes(
            table.ref(),
            List.of(
                parts
                    .get(0)
                    .covering(table.fragments())
                    .describe(request.name(), table.version(), Optional.empty())),
            table.lanceIndexes().stream().filter(old -> old.name().equals(request.name())).toList())
        .send();
  }

  /** A task numbers its partitions from the first address of its first fragment. */
  private boolean hasPartition(UUID segment, List<FragmentInfo> group) {
    Optional<StoreFile> listing =
        StoreFile.find(
            table.location(),
            "_indices/"
                + segment
                + "/part_"
                + RowAddress.firstOf(group.get(0).id())
                + "_metadata.lance");
    listing.ifPresent(StoreFile::close);
    return listing.isPresent();
  }

  private static TaskRunner.Task<BuiltSegment> task(
      IndexRequest request, TableRef base, UUID segment, List<FragmentInfo> group) {
    List<Integer> fragments = group.stream().map(FragmentInfo::id).toList();
    return () ->
        base.read(
            table -> {
              IndexOptions part =
                  request
                      .toLance(table)
                      .withIndexUUID(segment.toString())
                      .withFragmentIds(fragments)
                      .build();
              return new BuiltSegment(
                  table.write(request.action(), dataset -> dataset.createIndex(part)));
            });
  }
}
