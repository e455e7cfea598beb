package org.lance.spark.core.store.write;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import com.google.protobuf.UnknownFieldSet;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.fragment.DataFile;
import org.lance.fragment.VersionMeta;
import org.lance.operation.Operation;
import org.lance.operation.Update;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;

/** The version that last updated each row of a fragment with stable row ids, as runs of rows. */
public final class RowVersions implements Serializable {
  /** Stands for the version of a commit that is still to come. */
  public static final long PENDING = 0;

  private static final long serialVersionUID = 1;

  private record Run(long start, long version) implements Serializable {}

  private final List<Run> runs = new ArrayList<>();

  /** Gives a version to the rows from an offset on. Offsets must come in order. */
  public void setFrom(long offset, long version) {
    if (runs.isEmpty() || runs.get(runs.size() - 1).version != version) {
      runs.add(new Run(runs.isEmpty() ? 0 : offset, version));
    }
  }

  /** Encodes the runs as a RowDatasetVersionSequence of Lance's rowids.proto, inside its JSON. */
  public VersionMeta encode(long rows, long pending) {
    UnknownFieldSet.Field.Builder encoded = UnknownFieldSet.Field.newBuilder();
    for (int i = 0; i < runs.size(); i++) {
      Run run = runs.get(i);
      long end = i + 1 < runs.size() ? runs.get(i + 1).start : rows;
      UnknownFieldSet span = message(nested(message(number(run.start), number(end))));
      encoded.addLengthDelimited(
          message(nested(span), number(run.version == PENDING ? pending : run.version))
              .toByteString());
    }
    byte[] bytes = message(encoded.build()).toByteArray();
    return new VersionMeta(
        IntStream.range(0, bytes.length)
            .mapToObj(i -> Integer.toString(Byte.toUnsignedInt(bytes[i])))
            .collect(joining(",", "{\"inline\":[", "]}")));
  }

  /** Returns a fragment with other files or other update versions, and the same rows. */
  public static FragmentMetadata copy(
      FragmentMetadata fragment, List<DataFile> files, @Nullable VersionMeta updatedAt) {
    return new FragmentMetadata(
        fragment.getId(),
        files,
        fragment.getPhysicalRows(),
        fragment.getDeletionFile(),
        fragment.getRowIdMeta(),
        fragment.getCreatedAtVersionMeta(),
        updatedAt);
  }

  /**
   * Gives committed fragments the update versions that they should have had, unless they have been
   * changed since. Returns the last version made.
   */
  public static TableRef correct(TableRef committed, List<FragmentMetadata> intended) {
    Map<List<String>, VersionMeta> byFiles =
        intended.stream()
            .filter(fragment -> fragment.getLastUpdatedAtVersionMeta() != null)
            .collect(
                toMap(WrittenFragments::pathsOf, FragmentMetadata::getLastUpdatedAtVersionMeta));
    return byFiles.isEmpty()
        ? committed
        : Commit.planning(committed.location(), attempt -> correction(attempt.latest(), byFiles))
            .withNoDataChange()
            .send();
  }

  private static Optional<Operation> correction(
      Snapshot latest, Map<List<String>, VersionMeta> byFiles) {
    List<FragmentMetadata> corrected = new ArrayList<>();
    for (FragmentMetadata fragment : latest.fragmentMetadata().values()) {
      VersionMeta versions = byFiles.get(WrittenFragments.pathsOf(fragment));
      if (versions != null) {
        corrected.add(copy(fragment, fragment.getFiles(), versions));
      }
    }
    return corrected.isEmpty()
        ? Optional.empty()
        : Optional.of(Update.builder().updatedFragments(corrected).build());
  }

  /** Returns a message whose fields are numbered from 1. */
  private static UnknownFieldSet message(UnknownFieldSet.Field... fields) {
    UnknownFieldSet.Builder message = UnknownFieldSet.newBuilder();
    for (int i = 0; i < fields.length; i++) {
      message.addField(i + 1, fields[i]);
    }
    return message.build();
  }

  private static UnknownFieldSet.Field nested(UnknownFieldSet message) {
    return UnknownFieldSet.Field.newBuilder().addLengthDelimited(message.toByteString()).build();
  }

  private static UnknownFieldSet.Field number(long value) {
    return UnknownFieldSet.Field.newBuilder().addVarint(value).build();
  }
}
