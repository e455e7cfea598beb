package org.lance.spark.core.store.column;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.fragment.DataFile;
import org.lance.operation.Merge;
import org.lance.operation.Operation;
import org.lance.operation.Update;
import org.lance.schema.LanceField;
import org.lance.spark.core.store.commit.Attempt;
import org.lance.spark.core.store.commit.Commit;
import org.lance.spark.core.store.commit.WrittenFragments;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.store.write.RowVersions;
import org.lance.spark.core.store.write.TableFolder;
import org.roaringbitmap.RoaringBitmap;

/**
 * Commits new files for some top-level columns, in one version. The rows keep their addresses.
 *
 * <p>Each attempt puts the files into the fragments as they are by then, so appends and deletes
 * that came in between cost nothing.
 */
public record ColumnRewrite(TableRef base, List<Field> columns, Kind kind) {
  /** The field id that Lance gives to a column of a data file which is no longer to be read. */
  private static final int TOMBSTONE = -2;

  public enum Kind {
    /** The columns exist. Rows that get no values keep their own. */
    UPDATE,
    /** The columns are new. Rows that get no values are NULL. */
    ADD,
    /** The columns are new, and every row must get values. */
    ADD_TO_ALL
  }

  public void commit(ColumnFiles files, Commit.FollowUp followUp) {
    Plans plans = new Plans(files);
    try {
      files.written().requireFilesIn(base.location());
      Commit.planning(base.location(), plans::plan)
          .ifRefused(() -> discard(files))
          .then(plans::correctVersions)
          .then(followUp)
          .send();
    } catch (IllegalArgumentException staleAddress) {
      if (!plans.hasLanded()) {
        discard(files);
      }
      throw staleAddress;
    }
  }

  /** Throws if two versions give one fragment's id to different rows. */
  public static void requireSameAddresses(Snapshot origin, Snapshot table) {
    if (origin.id().equals(table.id())) {
      return;
    }
    Map<Integer, FragmentMetadata> present = table.fragmentMetadata();
    for (FragmentMetadata old : origin.fragmentMetadata().values()) {
      if (Collections.disjoint(
          WrittenFragments.pathsOf(old),
          WrittenFragments.pathsOf(present.getOrDefault(old.getId(), old)))) {
        throw new IllegalArgumentException(
            "The view takes _rowaddr from version "
                + origin.version()
                + " of "
                + origin.location()
                + ", where the same addresses belong to other rows than in "
                + table.location()
                + ". Nothing was changed. Take them from the table that is filled.");
      }
    }
  }

  public void discard(ColumnFiles files) {
    TableFolder.discard(base.location(), files.written());
  }

  /** The plans of one commit's attempts. */
  private final class Plans {
    private final ColumnFiles files;
    private @Nullable Attempt last;
    private long expectedVersion;
    private Collection<FragmentMetadata> planned = List.of();

    Plans(ColumnFiles files) {
      this.files = files;
    }

    boolean hasLanded() {
      return last != null && last.landedAs() > 0;
    }

    Optional<Operation> plan(Attempt attempt) {
      Snapshot latest = attempt.latest();
      Map<Integer, FragmentMetadata> present = latest.fragmentMetadata();
      requireCompatible(attempt.open(base), latest, present);
      List<Integer> ids = kind == Kind.UPDATE ? existingIds(latest) : List.of();
      int firstNew = lastId(latest, present.values()) + 1;
      Map<Integer, FragmentMetadata> changed = new TreeMap<>();
      files.files.forEach(
          (id, file) -> {
            FragmentMetadata fragment = present.get(id);
            if (fragment != null) {
              DataFile added =
                  renumbered(
                      file.written().getFiles().get(0),
                      kind == Kind.UPDATE ? ids::get : position -> firstNew + position);
              changed.put(id, withFile(fragment, added, Set.copyOf(ids), latest));
            }
          });
      last = attempt;
      expectedVersion = latest.version() + 1;
      planned = changed.values();
      if (kind != Kind.UPDATE) {
        return Optional.of(merge(latest, present, changed));
      }
      return changed.isEmpty()
          ? Optional.empty()
          : Optional.of(
              Update.builder()
                  .updatedFragments(updatedAt(expectedVersion))
                  .fieldsModified(ids.stream().mapToLong(Integer::longValue).toArray())
                  .updateMode(Optional.of(Update.UpdateMode.RewriteColumns))
                  .build());
    }

    /** Lance may have put the commit behind one that came at the last moment. */
    TableRef correctVersions(TableRef committed) {
      long landed = requireNonNull(last).landedAs();
      return kind == Kind.UPDATE && landed > expectedVersion
          ? RowVersions.correct(committed, updatedAt(landed))
          : committed;
    }

    private List<FragmentMetadata> updatedAt(long version) {
      List<FragmentMetadata> stamped = new ArrayList<>();
      for (FragmentMetadata fragment : planned) {
        RowVersions versions = requireNonNull(files.files.get(fragment.getId())).updatedAt();
        stamped.add(
            RowVersions.copy(
                fragment,
                fragment.getFiles(),
                versions == null ? null : versions.encode(fragment.getPhysicalRows(), version)));
      }
      return stamped;
    }

    private void requireCompatible(
        Snapshot read, Snapshot latest, Map<Integer, FragmentMetadata> present) {
      if (!latest.storedSchema().equals(read.storedSchema())) {
        throw StoreException.Conflict.of(base.location(), "changed the columns");
      }
      Map<Integer, FragmentMetadata> before =
          read.id().equals(latest.id()) ? present : read.fragmentMetadata();
      if (kind == Kind.ADD_TO_ALL && !files.files.keySet().containsAll(present.keySet())) {
        throw StoreException.Conflict.of(base.location(), "added rows");
      }
      Map<Integer, RoaringBitmap> lost = new TreeMap<>();
      files.assigned.forEach(
          (id, offsets) -> {
            FragmentMetadata then = before.get(id);
            FragmentMetadata now = present.get(id);
            if (now != null
                && (then == null
                    || !WrittenFragments.pathsOf(then).equals(WrittenFragments.pathsOf(now)))) {
              throw StoreException.Conflict.of(base.location(), "changed some of the same rows");
            }
            RoaringBitmap gone = requireNonNull(files.absent.get(id)).clone();
            if (!Objects.equals(then, now)) {
              RoaringBitmap live = LostRows.liveOffsets(latest, LostRows.fragmentIn(latest, id));
              // RESTORE brings rows back, for which the files have no values.
              if (!LostRows.liveOffsets(read, LostRows.fragmentIn(read, id)).contains(live)) {
                throw StoreException.Conflict.of(base.location(), "restored an older version");
              }
              gone.or(RoaringBitmap.andNot(offsets, live));
            }
            lost.put(id, gone);
          });
      LostRows.requireDeleted(lost, latest, read.version());
    }
  }

  /** Lance numbers the new fields of a Merge in order, after all that the table has ever had. */
  private Merge merge(
      Snapshot latest,
      Map<Integer, FragmentMetadata> present,
      Map<Integer, FragmentMetadata> changed) {
    Map<Integer, FragmentMetadata> all = new TreeMap<>(present);
    all.putAll(changed);
    Schema old = latest.schema();
    return Merge.builder()
        .fragments(List.copyOf(all.values()))
        .schema(
            new Schema(
                Stream.concat(old.getFields().stream(), columns.stream()).toList(),
                old.getCustomMetadata()))
        .build();
  }

  private static int lastId(Snapshot table, Collection<FragmentMetadata> fragments) {
    return IntStream.concat(
            table.fieldPaths().keySet().stream().mapToInt(Integer::intValue),
            fragments.stream()
                .flatMap(fragment -> fragment.getFiles().stream())
                .flatMapToInt(file -> Arrays.stream(file.getFields())))
        .max()
        .orElseThrow();
  }

  /** Lists the ids of the columns and of the fields inside them, in the order of a new file's. */
  private List<Integer> existingIds(Snapshot table) {
    Map<String, LanceField> stored =
        table.call("read the schema of", dataset -> dataset.getLanceSchema().fields()).stream()
            .collect(toMap(LanceField::getName, field -> field));
    return columns.stream()
        .flatMap(column -> idsOf(requireNonNull(stored.get(column.getName()))))
        .toList();
  }

  private static Stream<Integer> idsOf(LanceField field) {
    return Stream.concat(
        Stream.of(field.getId()), field.getChildren().stream().flatMap(ColumnRewrite::idsOf));
  }

  /** Adds a file to a fragment, and removes those that are left with no column to read. */
  private static FragmentMetadata withFile(
      FragmentMetadata fragment, DataFile added, Set<Integer> replaced, Snapshot table) {
    Stream<DataFile> kept =
        fragment.getFiles().stream()
            .map(file -> renumbered(file, id -> replaced.contains(id) ? TOMBSTONE : id))
            .filter(
                file ->
                    replaced.isEmpty()
                        || Arrays.stream(file.getFields())
                            .anyMatch(table.fieldPaths()::containsKey));
    return RowVersions.copy(
        fragment,
        Stream.concat(kept, Stream.of(added)).toList(),
        fragment.getLastUpdatedAtVersionMeta());
  }

  private static DataFile renumbered(DataFile file, IntUnaryOperator id) {
    return new DataFile(
        file.getPath(),
        Arrays.stream(file.getFields()).map(id).toArray(),
        file.getColumnIndices(),
        file.getFileMajorVersion(),
        file.getFileMinorVersion(),
        file.getFileSizeBytes(),
        file.getBaseId().orElse(null));
  }
}
