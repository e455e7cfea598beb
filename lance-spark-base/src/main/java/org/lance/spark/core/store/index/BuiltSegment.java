package org.lance.spark.core.store.index;

import java.io.Serializable;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.lance.index.Index;
import org.lance.spark.core.store.ivf.Training;
import org.lance.spark.core.zone.FragmentInfo;

/** A serializable copy of a segment's metadata. Lance's {@link Index} is not serializable. */
final class BuiltSegment implements Serializable {
  private static final long serialVersionUID = 1;

  final UUID uuid;
  final List<Integer> fragments;
  private final List<Integer> fields;
  private final byte[] details;
  private final int formatVersion;

  BuiltSegment(Index built) {
    this(
        built.uuid(),
        built.fragments().orElseThrow(),
        built.fields(),
        built.indexDetails().orElseThrow(),
        built.indexVersion());
  }

  private BuiltSegment(
      UUID uuid, List<Integer> fragments, List<Integer> fields, byte[] details, int formatVersion) {
    this.uuid = uuid;
    this.fragments = List.copyOf(fragments);
    this.fields = List.copyOf(fields);
    this.details = details;
    this.formatVersion = formatVersion;
  }

  BuiltSegment covering(List<FragmentInfo> all) {
    return new BuiltSegment(
        uuid, all.stream().map(FragmentInfo::id).toList(), fields, details, formatVersion);
  }

  BuiltSegment copiedAs(UUID copy, List<Integer> covered) {
    return new BuiltSegment(copy, covered, fields, details, formatVersion);
  }

  Index describe(String name, long builtOn, Optional<Training> training) {
    return Index.builder()
        .uuid(uuid)
        .name(name)
        .fields(fields)
        .fragments(fragments)
        .indexDetails(training.map(hint -> hint.addedTo(details)).orElse(details))
        .indexVersion(formatVersion)
        .datasetVersion(builtOn)
        .createdAt(Instant.now())
        .build();
  }
}
