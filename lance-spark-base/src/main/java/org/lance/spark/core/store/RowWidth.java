package org.lance.spark.core.store;

import java.time.Duration;
import java.util.Collection;
import java.util.Date;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.lance.spark.core.zone.FragmentInfo;

/** Estimates how many bytes a row takes in some of a table's columns. */
public final class RowWidth {
  private static final long BATCH_BYTES = 8L << 20;
  private static final int MAX_BATCH_ROWS = 8192;

  /** Files are compressed, so a value of no fixed width is taken to be at least this wide. */
  private static final long MIN_VARIABLE_BYTES = 20;

  private RowWidth() {}

  /** Columns of no fixed width share whatever the files hold beyond those that have one. */
  public static long of(Snapshot snapshot, Collection<String> columns) {
    long rows = snapshot.fragments().stream().mapToLong(FragmentInfo::physicalRows).sum();
    long unexplained =
        snapshot.fragments().stream().mapToLong(FragmentInfo::bytes).sum() / Math.max(1, rows);
    long width =
        Long.BYTES
            * Stream.of(Columns.ROW_ID, Columns.ROW_ADDRESS).filter(columns::contains).count();
    int variable = 0;
    int variableWanted = 0;
    for (Field field : snapshot.schema().getFields()) {
      OptionalLong fixed = fixedWidth(field);
      boolean wanted = columns.contains(field.getName());
      unexplained -= fixed.orElse(0);
      width += wanted ? fixed.orElse(0) : 0;
      variable += fixed.isEmpty() ? 1 : 0;
      variableWanted += fixed.isEmpty() && wanted ? 1 : 0;
    }
    return Math.max(
        1,
        width + variableWanted * Math.max(MIN_VARIABLE_BYTES, unexplained / Math.max(1, variable)));
  }

  /** The rows of that width that make a batch of a few megabytes. */
  public static int batchRows(long width) {
    return (int) Math.max(1, Math.min(MAX_BATCH_ROWS, BATCH_BYTES / width));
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
