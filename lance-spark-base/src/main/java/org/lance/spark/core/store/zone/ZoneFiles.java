package org.lance.spark.core.store.zone;

import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.FloatingPointVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;
import org.lance.file.LanceFileReader;
import org.lance.index.scalar.ZoneStats;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.IndexSegment;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.slf4j.LoggerFactory;

/**
 * Reads a column's zones directly from the zonemap files. Lance's {@code getZonemapStats} reads the
 * same files, but takes 6 microseconds per zone to convert them to Java objects.
 */
final class ZoneFiles {
  private static final int BATCH_ROWS = 1 << 15;

  private ZoneFiles() {}

  static List<ZoneStats> read(Snapshot snapshot, ColumnPath column) {
    TableLocation table = snapshot.location();
    List<ZoneStats> zones = new ArrayList<>();
    try {
      for (IndexSegment segment : snapshot.indexSegmentsOn(column)) {
        if (segment.isZonemap()) {
          read(table, segment, zones);
        }
      }
      return zones;
    } catch (Exception e) {
      // Falls back to Lance's own call. A cloned table, for one, keeps its index files elsewhere.
      LoggerFactory.getLogger(ZoneFiles.class)
          .debug("Leaving the zonemap of {} to Lance", table, e);
      return snapshot.call(
          "read a zonemap of", dataset -> dataset.getZonemapStats(LanceNames.inIndexCall(column)));
    }
  }

  private static void read(TableLocation table, IndexSegment segment, List<ZoneStats> into)
      throws Exception {
    try (LanceFileReader file = table.openFile(segment.pathOf("zonemap.lance"))) {
      if (file.numRows() == 0) {
        return;
      }
      try (ArrowReader reader = file.readAll(null, null, BATCH_ROWS)) {
        while (reader.loadNextBatch()) {
          add(reader.getVectorSchemaRoot(), into);
        }
      }
    }
  }

  private static void add(VectorSchemaRoot batch, List<ZoneStats> into) {
    long[] fragments = Longs.of(batch.getVector("fragment_id"));
    long[] starts = Longs.of(batch.getVector("zone_start"));
    long[] lengths = Longs.of(batch.getVector("zone_length"));
    BaseIntVector nulls = (BaseIntVector) batch.getVector("null_count");
    FieldVector min = batch.getVector("min");
    FieldVector max = batch.getVector("max");
    for (int row = 0; row < fragments.length; row++) {
      into.add(
          new ZoneStats(
              (int) fragments[row],
              starts[row],
              lengths[row],
              bound(min, row),
              bound(max, row),
              nulls.getValueAsLong(row)));
    }
  }

  /** Returns a bound as {@code getZonemapStats} would: a Long, Double, Boolean or String. */
  private static @Nullable Comparable<?> bound(FieldVector values, int row) {
    if (values.isNull(row)) {
      return null;
    }
    return switch (values.getField().getType().getTypeID()) {
      case Int -> ((BaseIntVector) values).getValueAsLong(row);
      case FloatingPoint -> ((FloatingPointVector) values).getValueAsDouble(row);
      case Bool -> (Boolean) values.getObject(row);
      case Utf8, LargeUtf8 -> values.getObject(row).toString();
      case Date, Timestamp ->
          values instanceof DateDayVector days ? (long) days.get(row) : Longs.at(values, row);
      default -> throw new IllegalStateException("Zones of " + values.getField().getType());
    };
  }
}
