package org.lance.spark.catalyst;

import java.lang.reflect.InvocationTargetException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.CacheManager;
import org.apache.spark.sql.execution.CachedData;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableId;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.shim.CacheShim;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Function1;

/**
 * Keeps Spark's cache of query results in step with a table.
 *
 * <p>After a write, Spark refreshes only the results that name the table as the write did, and with
 * the columns that it has now. For its file sources it goes by path instead, but it has no public
 * call that does so for another source.
 */
public final class CachedResults {
  private static final Logger LOG = LoggerFactory.getLogger(CachedResults.class);

  private CachedResults() {}

  /** Empties each cached result that reads the table's latest version. Its next use refills it. */
  public static void refresh(TableLocation table) {
    SparkSession spark = SparkSession.active();
    CacheManager cache = spark.sharedState().cacheManager();
    if (cache.isEmpty()) {
      return;
    }
    TableId id = StatementVersions.realId(table);
    Function1<CachedData, Object> isStale = cached -> reads(cached.plan(), id);
    try {
      MethodUtils.invokeMethod(cache, true, "recacheByCondition", spark, isStale);
    } catch (InvocationTargetException e) {
      // Spark drops the results before it plans them again, which fails if a column has gone.
      LOG.info(
          "Results that read {} are no longer cached. {}", table, String.valueOf(e.getCause()));
    } catch (ReflectiveOperationException e) {
      LOG.warn("Results that were cached from {} may be stale. Use REFRESH TABLE.", table, e);
    }
  }

  /**
   * Normalizes each node of a plan, bottom up, except inside the cached results of searches that
   * Spark would then no longer recognise.
   */
  public static LogicalPlan normalize(
      LogicalPlan plan, Predicate<LogicalPlan> isSearch, UnaryOperator<LogicalPlan> rule) {
    Set<LogicalPlan> cached = Collections.newSetFromMap(new IdentityHashMap<>());
    if (!SparkSession.active().sharedState().cacheManager().isEmpty()) {
      Relations.nodesOf(plan).stream()
          .filter(CacheShim::isCachedAsAnalyzed)
          .map(Relations::nodesOf)
          .filter(nodes -> nodes.stream().anyMatch(isSearch))
          .forEach(cached::addAll);
    }
    return plan.transformUpWithSubqueries(
        Scala.rewrite(node -> cached.contains(node) ? node : rule.apply(node)));
  }

  private static boolean reads(LogicalPlan plan, TableId id) {
    return Relations.nodesOf(plan).stream().anyMatch(node -> isScanOf(node, id));
  }

  private static boolean isScanOf(LogicalPlan node, TableId id) {
    try {
      return LanceTableHandle.currentLocationOf(node)
          .map(StatementVersions::realId)
          .equals(Optional.of(id));
    } catch (StoreException.NotFound droppedBranch) {
      return true;
    }
  }
}
