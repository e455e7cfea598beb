package org.lance.spark.backfill;

import static java.util.stream.Collectors.toMap;

import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.functions;
import org.lance.spark.catalyst.SparkJobs;
import org.lance.spark.config.Settings;
import org.lance.spark.convert.TableMetadata;
import org.lance.spark.core.predicate.SortKey;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.write.SingleFileWriter;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.shim.DataFrameShim;
import scala.Tuple2;

/**
 * How an UPDATE writes: the assigned columns of every fragment that it touches, or the whole of
 * every row that it changes.
 *
 * @param inPlace the columns to write in place; none if the rows move
 */
public record UpdateMethod(List<String> inPlace, String reason) {
  /** Columns must save this factor, since indexes then lose whole fragments and not just rows. */
  private static final int MARGIN = 2;

  private static final int SAMPLED_FRAGMENTS = 4;

  public static UpdateMethod moving(String reason) {
    return new UpdateMethod(List.of(), reason);
  }

  /** Chooses the cheaper method. */
  public static UpdateMethod choose(
      TableMetadata table, Snapshot base, List<String> assigned, Matches matches) {
    List<String> keys = table.partitionSpec().sourceColumns();
    if (assigned.isEmpty() || !Collections.disjoint(assigned, keys)) {
      return moving(assigned.isEmpty() ? "no column changes" : "a partition key changes");
    }
    if (table.layout().order().stream().map(SortKey::column).anyMatch(assigned::contains)) {
      return moving("a sort column changes");
    }
    if (!base.canListFragments() || base.fieldPaths().isEmpty()) {
      return moving("Lance cannot list the table's files or fields");
    }
    Settings.UpdateMode mode = Settings.UPDATE_MODE.get();
    if (mode != Settings.UpdateMode.AUTO) {
      String reason = Settings.UPDATE_MODE.key() + " is " + mode.name().toLowerCase(Locale.ROOT);
      return new UpdateMethod(mode == Settings.UpdateMode.COLUMNS ? assigned : List.of(), reason);
    }
    List<Field> fields =
        base.schema().getFields().stream()
            .filter(field -> assigned.contains(field.getName()))
            .toList();
    // One file for each fragment leaves the writer no way round Lance's limits on these.
    if (fields.stream().anyMatch(field -> !SingleFileWriter.takesAnyValues(field))) {
      return moving("a blob, or an array of booleans or inside a struct, changes");
    }
    double bytes =
        (double) RowWidth.of(base, assigned)
            / RowWidth.of(base, List.of(table.schema().fieldNames()));
    if (bytes * MARGIN > 1) {
      return moving("the assigned columns are " + percent(bytes) + " of a row");
    }
    OptionalDouble rows = matches.shareOfTheirFragments();
    if (rows.isEmpty()) {
      return moving(
          "a WHERE with a subquery or a user's function is not sampled; "
              + Settings.UPDATE_MODE.key()
              + " can choose");
    }
    return new UpdateMethod(
        bytes * MARGIN <= rows.getAsDouble() ? assigned : List.of(),
        "the assigned columns are "
            + percent(bytes)
            + " of a row, and about "
            + percent(rows.getAsDouble())
            + " of a changed fragment's rows match");
  }

  /** The method as EXPLAIN shows it, after what the write says of itself. */
  public String describe() {
    return (inPlace.isEmpty() ? ", moves whole rows (" : " (") + reason + ")";
  }

  private static String percent(double share) {
    return String.format(Locale.ROOT, share < 0.01 ? "%.2f%%" : "%.0f%%", 100 * share);
  }

  /** The rows of a table that pass an UPDATE's condition. */
  public record Matches(SparkSession spark, DataSourceV2Relation table, Expression condition) {
    /** Estimates their share of the fragments that have any, from a few of those. */
    OptionalDouble shareOfTheirFragments() {
      if (condition.equals(Literal.TrueLiteral())) {
        return OptionalDouble.of(1);
      }
      if (condition.exists(
          part -> part instanceof SubqueryExpression || part instanceof UserDefinedExpression)) {
        return OptionalDouble.empty();
      }
      Column id = functions.col(Columns.FRAGMENT_ID);
      Dataset<Row> rows = DataFrameShim.of(spark, new Filter(condition, table)).select(id);
      Map<Integer, Long> sizes = sampleOf(rows);
      Map<Integer, Long> counts = new HashMap<>();
      new SparkJobs(spark)
          .describing(
              "Sampling the rows to update in " + table.table().name(),
              () ->
                  rows.where(id.isInCollection(sizes.keySet()))
                      .javaRDD()
                      .mapPartitions(Matches::countByFragment)
                      .collect())
          .forEach(count -> counts.merge(count._1(), count._2(), Long::sum));
      sizes.keySet().retainAll(counts.keySet());
      return OptionalDouble.of(sum(counts) / Math.max(1, sum(sizes)));
    }

    /** Picks evenly from the fragments that zones do not rule out, and returns their sizes. */
    private static Map<Integer, Long> sampleOf(Dataset<Row> rows) {
      List<FragmentInfo> planned =
          rows.queryExecution().optimizedPlan().collectLeaves().head()
                      instanceof DataSourceV2ScanRelation relation
                  && relation.scan() instanceof PlannedScan.Source scan
              ? scan.planned().stream()
                  .flatMap(plan -> plan.slices().slices().stream())
                  .map(FragmentSlices::fragment)
                  .toList()
              : List.of();
      return IntStream.range(0, planned.isEmpty() ? 0 : SAMPLED_FRAGMENTS)
          .mapToObj(i -> planned.get(i * (planned.size() - 1) / (SAMPLED_FRAGMENTS - 1)))
          .distinct()
          .collect(toMap(FragmentInfo::id, FragmentInfo::physicalRows));
    }

    private static Iterator<Tuple2<Integer, Long>> countByFragment(Iterator<Row> rows) {
      Map<Integer, Long> counts = new HashMap<>();
      rows.forEachRemaining(row -> counts.merge(row.getInt(0), 1L, Long::sum));
      return counts.entrySet().stream()
          .map(count -> new Tuple2<>(count.getKey(), count.getValue()))
          .iterator();
    }

    private static double sum(Map<Integer, Long> counts) {
      return counts.values().stream().mapToLong(Long::longValue).sum();
    }
  }
}
