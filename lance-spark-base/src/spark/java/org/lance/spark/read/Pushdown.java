package org.lance.spark.read;

import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.slice.RowWindow;

/** The limit, offset, top-N or count that a scan applies to the rows that pass its filter. */
sealed interface Pushdown extends Serializable {
  Pushdown ALL = new OffsetLimit(RowWindow.ALL);

  /** Returns the pushdown as EXPLAIN shows it, with a leading comma; empty for all rows. */
  String describe();

  /** Estimates the rows that a scan returns, given its planned rows and its number of splits. */
  long rowsOf(long planned, int splits);

  /**
   * An exact offset and limit. The driver turns them into slices, so readers need not apply them.
   */
  record OffsetLimit(RowWindow rows) implements Pushdown {
    @Override
    public String describe() {
      return (rows.start() == 0 ? "" : ", offset: " + rows.start())
          + (rows.end() == Long.MAX_VALUE ? "" : ", limit: " + rowsOf(Long.MAX_VALUE, 1));
    }

    @Override
    public long rowsOf(long planned, int splits) {
      return Math.min(planned, Math.max(0, rows.end() - rows.start()));
    }
  }

  /**
   * A limit on each split. The reader enforces it, since Lance's own limit loses rows when the
   * filter uses an index.
   */
  record Limit(int limit) implements Pushdown {
    @Override
    public String describe() {
      return ", limit: " + limit + " a task";
    }

    @Override
    public long rowsOf(long planned, int splits) {
      return Math.min(planned, (long) limit * splits);
    }
  }

  /**
   * The top N rows of each split, returned in any order.
   *
   * @param usesZones whether to read the best zones of the first sort column first
   * @param usesIndexes whether Lance may then use its own indexes on that column
   */
  record TopN(List<SortKey> order, int limit, boolean usesZones, boolean usesIndexes)
      implements Pushdown {
    List<String> columns() {
      return order.stream().map(SortKey::column).distinct().toList();
    }

    @Override
    public String describe() {
      return ", top: "
          + limit
          + " a task by "
          + String.join(", ", columns())
          + (usesZones ? ", best zones first" : "");
    }

    @Override
    public long rowsOf(long planned, int splits) {
      return Math.min(planned, (long) limit * splits);
    }
  }

  /**
   * COUNT(*): one row for each split, with the split's count repeated in {@code columns} columns.
   */
  record Count(int columns) implements Pushdown {
    StructType schema() {
      return new StructType(
          IntStream.range(0, columns)
              .mapToObj(i -> DataTypes.createStructField("count" + i, DataTypes.LongType, false))
              .toArray(StructField[]::new));
    }

    @Override
    public String describe() {
      return ", count: pushed";
    }

    @Override
    public long rowsOf(long planned, int splits) {
      return splits;
    }
  }
}
