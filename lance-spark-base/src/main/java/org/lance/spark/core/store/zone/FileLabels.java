package org.lance.spark.core.store.zone;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.lance.FragmentMetadata;
import org.lance.fragment.DataFile;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Domain;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.predicate.Value;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.SnapshotId;
import org.lance.spark.core.zone.FragmentLabel;

/**
 * Keeps a {@link FragmentLabel} in the name of a data file. That is committed with the rows, shows
 * in the manifest, and is lost when any program writes the rows again.
 *
 * <p>A name such as {@code <random>-b3x16v7-s3af.lance} says that the file's column 3 is in bucket
 * 7 of 16, and is sorted ascending with NULLs first. Columns go by their place in the file, so they
 * may be renamed.
 */
public final class FileLabels {
  private static final Pattern NAME = Pattern.compile("\\p{XDigit}{32}((?:-[bs]\\w+)+)\\.lance");
  private static final Pattern BUCKET = Pattern.compile("b(\\d{1,9})x([1-9]\\d{0,8})v(\\d{1,9}|n)");
  private static final Pattern SORTED = Pattern.compile("s(\\d{1,9})([ad])([fl])");

  private record Key(SnapshotId snapshot)
      implements MetadataCache.VersionKey<Map<Integer, FragmentLabel>> {
    @Override
    public long bytesOf(Map<Integer, FragmentLabel> labels) {
      return 512L * labels.size();
    }
  }

  private FileLabels() {}

  /** Returns a new name. {@code placeOf} finds a column in the file. */
  public static String nameFor(FragmentLabel label, ToIntFunction<String> placeOf) {
    StringBuilder name = new StringBuilder(UUID.randomUUID().toString().replace("-", ""));
    for (FragmentLabel.Bucket bucket : label.buckets()) {
      name.append("-b").append(placeOf.applyAsInt(bucket.column()));
      name.append('x').append(bucket.count()).append('v');
      name.append(
          SortKey.ascending(bucket.column()).firstIn(bucket.number())
                  instanceof Value.IntegerValue number
              ? Long.toString(number.value())
              : "n");
    }
    for (SortKey key : label.order()) {
      name.append("-s").append(placeOf.applyAsInt(key.column()));
      name.append(key.ascending() ? 'a' : 'd').append(key.nullsFirst() ? 'f' : 'l');
    }
    return name + ".lance";
  }

  /** Returns the labels that still hold, by fragment id. */
  static Map<Integer, FragmentLabel> of(Snapshot table) {
    return table.cached(
        new Key(table.id()),
        () -> {
          Map<Integer, FragmentLabel> labels = new HashMap<>();
          if (table.canListFragments()) {
            table
                .fragmentMetadata()
                .forEach(
                    (id, fragment) ->
                        fragment.getFiles().stream()
                            .flatMap(file -> read(file, fragment, table.fieldPaths()).stream())
                            .findFirst()
                            .ifPresent(label -> labels.put(id, label)));
          }
          return labels;
        });
  }

  private static Optional<FragmentLabel> read(
      DataFile file, FragmentMetadata fragment, Map<Integer, ColumnPath> paths) {
    Matcher name = NAME.matcher(file.getPath());
    if (!name.matches()) {
      return Optional.empty();
    }
    List<FragmentLabel.Bucket> buckets = new ArrayList<>();
    List<SortKey> order = new ArrayList<>();
    boolean orderHolds = true;
    for (String part : name.group(1).split("-", -1)) {
      Matcher bucket = BUCKET.matcher(part);
      Matcher sorted = SORTED.matcher(part);
      if (bucket.matches()) {
        Domain number =
            bucket.group(3).equals("n")
                ? Domain.ONLY_NULL
                : Domain.of(List.of(new Value.IntegerValue(Long.parseLong(bucket.group(3)))));
        int count = Integer.parseInt(bucket.group(2));
        columnAt(bucket.group(1), file, fragment, paths)
            .ifPresent(column -> buckets.add(new FragmentLabel.Bucket(column, count, number)));
      } else if (sorted.matches()) {
        Optional<String> column = columnAt(sorted.group(1), file, fragment, paths);
        orderHolds &= column.isPresent();
        if (orderHolds) {
          order.add(
              new SortKey(
                  column.orElseThrow(), sorted.group(2).equals("a"), sorted.group(3).equals("f")));
        }
      }
    }
    return Optional.of(new FragmentLabel(buckets, order));
  }

  /** Names a column of the file, unless it has been dropped, or has new values in another file. */
  private static Optional<String> columnAt(
      String place, DataFile file, FragmentMetadata fragment, Map<Integer, ColumnPath> paths) {
    int[] places = file.getColumnIndices();
    return IntStream.range(0, places.length)
        .filter(i -> places[i] == Integer.parseInt(place))
        .mapToObj(i -> file.getFields()[i])
        .filter(
            field ->
                fragment.getFiles().stream()
                        .filter(other -> Arrays.stream(other.getFields()).anyMatch(field::equals))
                        .count()
                    == 1)
        .flatMap(field -> Stream.ofNullable(paths.get(field)))
        .map(ColumnPath::root)
        .findAny();
  }
}
