package org.lance.spark.core.store.scan;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.NullStructGuard;
import org.lance.spark.core.store.table.MetadataCache;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.SnapshotId;
import org.lance.spark.core.zone.FragmentInfo;

/** Estimates how many bytes a row takes in some of a table's columns. */
public final class RowWidth {
  private static final long BATCH_BYTES = 8L << 20;
  private static final long COLUMN_BYTES = 512L << 10;
  private static final int MAX_BATCH_ROWS = 8192;

  private static final long MIN_VARIABLE_BYTES = 20;
  private static final int SAMPLED_ROWS = 8;

  /** Each sample is a call to Lance, which is slow on a wide table. */
  private static final int MAX_SAMPLED_COLUMNS = 16;

  private record SampleKey(SnapshotId snapshot, String column)
      implements MetadataCache.VersionKey<Long> {
    @Override
    public long bytesOf(Long width) {
      return Long.BYTES;
    }
  }

  private RowWidth() {}

  /**
   * Estimates the bytes per row of the given columns. A variable-width column gets the larger of
   * two estimates, since each can be too low: its share of the file sizes understates data that
   * compresses well, and a sample of its values misses rare large ones.
   */
  public static long of(Snapshot snapshot, Collection<String> columns) {
    long rows = snapshot.fragments().stream().mapToLong(FragmentInfo::physicalRows).sum();
    long variableBytes =
        snapshot.fragments().stream().mapToLong(FragmentInfo::bytes).sum() / Math.max(1, rows);
    long width =
        Long.BYTES
            * Stream.of(Columns.ROW_ID, Columns.ROW_ADDRESS).filter(columns::contains).count();
    Set<String> named = Set.copyOf(columns);
    int variableColumns = 0;
    List<Field> variableWanted = new ArrayList<>();
    for (Field field : snapshot.schema().getFields()) {
      OptionalLong fixed = fixedWidth(field);
      boolean wanted = named.contains(field.getName());
      variableBytes -= fixed.orElse(0);
      width += wanted ? fixed.orElse(0) : 0;
      variableColumns += fixed.isEmpty() ? 1 : 0;
      if (fixed.isEmpty() && wanted) {
        variableWanted.add(field);
      }
    }
    long share = Math.max(MIN_VARIABLE_BYTES, variableBytes / Math.max(1, variableColumns));
    for (Field field : variableWanted) {
      width +=
          variableWanted.size() > MAX_SAMPLED_COLUMNS
              ? share
              : Math.max(
                  share,
                  snapshot.cached(
                      new SampleKey(snapshot.id(), field.getName()),
                      () -> sampledWidth(snapshot, field)));
    }
    return Math.max(1, width);
  }

  private static long sampledWidth(Snapshot snapshot, Field field) {
    long rows = snapshot.fragments().stream().mapToLong(FragmentInfo::liveRows).sum();
    if (rows == 0
        || !snapshot.hasReliableRowCounts()
        || Columns.hasBlob(List.of(field))
        || NullStructGuard.isAtRisk(field)) {
      return 0;
    }
    List<Long> sample =
        LongStream.range(0, SAMPLED_ROWS)
            .map(i -> i * rows / SAMPLED_ROWS)
            .distinct()
            .boxed()
            .toList();
    // Rows that are taken together must not lie across a seam; see PageSeams.
    Stream<List<Long>> takes =
        Columns.containsList(field) ? sample.parallelStream().map(List::of) : Stream.of(sample);
    return takes.mapToLong(some -> bytesOf(snapshot, field, some)).sum() / sample.size();
  }

  private static long bytesOf(Snapshot snapshot, Field field, List<Long> rows) {
    return snapshot.call(
        "sample",
        dataset -> {
          try (ArrowReader reader = dataset.take(rows, List.of(field.getName()))) {
            reader.loadNextBatch();
            return (long) reader.getVectorSchemaRoot().getVector(0).getBufferSize();
          } catch (IOException | RuntimeException e) {
            // The failure is ignored here: if the query reads the column, the scan reports it.
            return 0L;
          }
        });
  }

  /** Returns how many rows of the given width make a batch of a few megabytes. */
  public static int batchRows(long width) {
    return (int) Math.max(1, Math.min(MAX_BATCH_ROWS, BATCH_BYTES / width));
  }

  /**
   * Like {@link #batchRows}, for a query's scan. Small batches stay in the processor's cache, but
   * each costs some time for each column, and more where a filter has Lance read columns late.
   */
  public static int batchRows(long width, int columns, boolean readsLate) {
    long bytes = Math.min(RowSizes.BATCH_BYTES, COLUMN_BYTES * Math.max(4, columns));
    return (int) Math.max(1, Math.min((readsLate ? 4L : 1L) * MAX_BATCH_ROWS, bytes / width));
  }

  /**
   * Whether a scan of the field can return rows of different widths. It returns no blob's bytes.
   */
  static boolean varies(Field field) {
    if (Columns.isBlob(field)) {
      return false;
    }
    return field.getType() instanceof ArrowType.Struct
        ? field.getChildren().stream().anyMatch(RowWidth::varies)
        : fixedWidth(field).isEmpty();
  }

  private static OptionalLong fixedWidth(Field field) {
    ArrowType type = field.getType();
    return switch (type.getTypeID()) {
      case Bool, Null -> OptionalLong.of(1);
      case Int -> OptionalLong.of(((ArrowType.Int) type).getBitWidth() / Byte.SIZE);
      case FloatingPoint ->
          OptionalLong.of(
              ((ArrowType.FloatingPoint) type).getPrecision() == FloatingPointPrecision.DOUBLE
                  ? 8
                  : 4);
      case Date -> OptionalLong.of(4);
      case Timestamp, Duration -> OptionalLong.of(8);
      case Decimal -> OptionalLong.of(16);
      case FixedSizeBinary -> OptionalLong.of(((ArrowType.FixedSizeBinary) type).getByteWidth());
      case FixedSizeList ->
          fixedWidth(field.getChildren().get(0)).stream()
              .map(element -> element * ((ArrowType.FixedSizeList) type).getListSize())
              .findAny();
      default -> OptionalLong.empty();
    };
  }
}
