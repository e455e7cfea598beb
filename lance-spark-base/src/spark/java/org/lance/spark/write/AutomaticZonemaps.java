package org.lance.spark.write;

import java.util.List;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.index.ZonemapRefresh;
import org.lance.spark.core.store.table.TableRef;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refreshes the zonemaps that the connector maintains automatically; see {@link
 * TableMetadata#zonemapColumns}.
 */
public final class AutomaticZonemaps {
  private static final Logger LOG = LoggerFactory.getLogger(AutomaticZonemaps.class);

  private AutomaticZonemaps() {}

  /**
   * Refreshes the zonemaps after a commit, since Lance commits data and indexes separately. A
   * failure here does not fail the statement: reads are correct without zones, and the next write
   * tries again.
   */
  public static TableRef refresh(TableMetadata table, TableRef committed) {
    List<ColumnPath> columns = table.zonemapColumns();
    if (columns.isEmpty()) {
      return committed;
    }
    try {
      return ZonemapRefresh.run(committed.location(), columns, SparkJobs.active().indexBuilder());
    } catch (RuntimeException e) {
      LOG.warn(
          "The rows of {} are safe, but its zonemaps are not up to date. Until the next write"
              + " repairs them, scans prune less and joins may shuffle. {}",
          table.name(),
          e.getMessage());
      return committed;
    }
  }
}
