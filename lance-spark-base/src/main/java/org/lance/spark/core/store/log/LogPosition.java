package org.lance.spark.core.store.log;

/**
 * How far a stream has read: all of the versions before one, and some of that one's rows.
 *
 * @param rows counts deleted rows too; {@link #ALL} once the version has been read
 * @param isSnapshot whether the version's rows are all of the table's, and not just its new ones
 * @param commit the id of the version's commit, or empty if it is not known
 */
public record LogPosition(long version, long rows, boolean isSnapshot, String commit) {
  static final long ALL = Long.MAX_VALUE;
  private static final long NOT_CHOSEN = -1;

  /**
   * The start of a stream that reads the table as it is. Spark does not store where a stream
   * starts, so the end of the first batch chooses the version.
   */
  public static final LogPosition BEFORE_SNAPSHOT = new LogPosition(NOT_CHOSEN, ALL, true, "");

  /** The start of a stream that reads only what will be appended. Its first batch is empty. */
  public static final LogPosition AFTER_LATEST = new LogPosition(NOT_CHOSEN, ALL, false, "");

  public static LogPosition before(long version) {
    return new LogPosition(version - 1, ALL, false, "");
  }

  boolean isChosen() {
    return version != NOT_CHOSEN;
  }

  /** Returns the position of the next row to be read. */
  LogPosition next() {
    return rows == ALL ? new LogPosition(version + 1, 0, false, "") : this;
  }
}
