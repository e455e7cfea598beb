package org.lance.spark.join;

import java.util.Arrays;
import java.util.OptionalLong;
import java.util.stream.DoubleStream;
import org.apache.spark.sql.catalyst.plans.logical.BaseEvalPython;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.ArrayType;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.join.split.FewQueries;

/**
 * Estimates the size of a join's left side from its optimized plan. Spark's own estimate is in
 * bytes, and counts a vector as one number.
 */
final class LeftSize {
  private static final double UNKNOWN = Double.POSITIVE_INFINITY;

  private LeftSize() {}

  /**
   * Returns about the most rows that a plan has, or infinity. Past a small side's, it may stop
   * counting.
   */
  static double rows(LogicalPlan plan, int dimension) {
    double limit = plan.maxRows().isDefined() ? (double) (Long) plan.maxRows().get() : UNKNOWN;
    if (limit < FewQueries.MAX_ROWS || plan instanceof Generate) {
      return limit;
    }
    if (plan.children().isEmpty()) {
      return limit == UNKNOWN ? rowsOfLeaf(plan, dimension) : limit;
    }
    if (plan instanceof NearestJoin join) {
      return rows(join.left(), dimension) * join.spec.k();
    }
    DoubleStream children =
        Scala.toJava(plan.children()).stream().mapToDouble(child -> rows(child, dimension));
    boolean multiplies = plan instanceof Join join && join.condition().isEmpty();
    return Math.min(limit, multiplies ? children.reduce(1, (a, b) -> a * b) : children.sum());
  }

  static boolean isKnownToBeLarge(LogicalPlan plan, int dimension) {
    double rows = rows(plan, dimension);
    return rows >= FewQueries.MAX_ROWS && Double.isFinite(rows);
  }

  /** Returns the number of a large plan's partitions that have rows, if it is known beforehand. */
  static OptionalLong partitions(LogicalPlan plan, int dimension) {
    if (plan instanceof Project
        || plan instanceof Filter
        || plan instanceof Generate
        || plan instanceof BaseEvalPython) {
      return partitions(plan.children().head(), dimension);
    }
    if (plan instanceof RepartitionOperation repartition) {
      return OptionalLong.of(repartition.numPartitions());
    }
    if (plan instanceof GlobalLimit) {
      return OptionalLong.of(1);
    }
    if (plan instanceof Range range && range.numSlices().isDefined()) {
      return OptionalLong.of((Integer) range.numSlices().get());
    }
    if (plan instanceof DataSourceV2ScanRelation relation) {
      // A Lance scan has its partitions ready. Another source plans them each time that it is
      // asked.
      return relation.scan() instanceof PlannedScan.Source || isKnownToBeLarge(relation, dimension)
          ? partitionsOf(relation.scan())
          : OptionalLong.empty();
    }
    if (plan instanceof LogicalRDD computed) {
      return OptionalLong.of(computed.rdd().getNumPartitions());
    }
    if (plan instanceof InMemoryRelation cached
        && cached.cacheBuilder().isCachedColumnBuffersLoaded()) {
      return OptionalLong.of(cached.cacheBuilder().cachedColumnBuffers().getNumPartitions());
    }
    if (plan instanceof LogicalRelation relation
        && relation.relation() instanceof HadoopFsRelation files
        && files.partitionSchema().isEmpty()) {
      // Spark may cut a file into more, but a row group goes to one task.
      return OptionalLong.of(
          files.inputFiles().length + files.sizeInBytes() / SQLConf.get().filesMaxPartitionBytes());
    }
    return OptionalLong.empty();
  }

  private static OptionalLong partitionsOf(Scan scan) {
    try {
      return OptionalLong.of(scan.toBatch().planInputPartitions().length);
    } catch (UnsupportedOperationException notABatch) {
      // Spark runs some scans in other ways, such as JDBC's.
      return OptionalLong.empty();
    }
  }

  private static double rowsOfLeaf(LogicalPlan leaf, int dimension) {
    if (leaf instanceof DataSourceV2ScanRelation relation
        && relation.scan() instanceof PlannedScan.Source scan
        && scan.planned().isPresent()) {
      return scan.planned().get().countUpTo(FewQueries.MAX_ROWS);
    }
    Statistics statistics = leaf.stats();
    if (statistics.rowCount().isDefined()) {
      return statistics.rowCount().get().doubleValue();
    }
    double bytes = statistics.sizeInBytes().doubleValue();
    boolean hasVector =
        Arrays.stream(leaf.schema().fields())
            .anyMatch(field -> field.dataType() instanceof ArrayType);
    return bytes >= SQLConf.get().defaultSizeInBytes()
        ? UNKNOWN
        : bytes
            / (1
                + leaf.schema().defaultSize()
                + (hasVector ? (double) dimension * Float.BYTES : 0));
  }
}
