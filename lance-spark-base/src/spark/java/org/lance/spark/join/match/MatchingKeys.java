package org.lance.spark.join.match;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.convert.Conditions;
import org.lance.spark.convert.read.Projection;
import org.lance.spark.core.knn.score.QueryBlock;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.predicate.Condition;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.vector.KeySearch;
import org.lance.spark.join.task.Queries;

/** Evaluates the matching keys of both sides, and compares them as Spark's {@code =} does. */
final class MatchingKeys {
  private final List<JoinKey> keys;
  private final Snapshot table;
  private final Projection columns;
  private final UnsafeProjection leftKeyOf;
  private final UnsafeProjection rightKeyOf;
  private final Comparator<InternalRow> order;

  MatchingKeys(
      List<JoinKey> keys, List<Attribute> leftSchema, List<Attribute> keyColumns, Snapshot table) {
    this.keys = keys;
    this.table = table;
    this.columns = Projection.of(DataTypeUtils.fromAttributes(Scala.list(keyColumns)), table);
    this.leftKeyOf = Queries.project(keys.stream().map(JoinKey::left).toList(), leftSchema);
    this.rightKeyOf = Queries.project(keys.stream().map(JoinKey::right).toList(), keyColumns);
    // An ordering, unlike the bytes of a row, knows of NaN, of -0.0 and of collations.
    this.order =
        RowOrdering.createNaturalAscendingOrdering(
            Scala.list(keys.stream().map(key -> key.left().dataType()).toList()));
  }

  /**
   * Returns the keys of the queries of a block that have a vector. A row with a NULL key has none.
   */
  KeySearch.Keys of(QueryBlock block, IntFunction<UnsafeRow> rowOfQuery) {
    Map<InternalRow, Integer> numbers = new TreeMap<>(order);
    List<IntStream.Builder> queries = new ArrayList<>();
    for (int query : block.present()) {
      int number =
          numbers.computeIfAbsent(
              leftKeyOf.apply(rowOfQuery.apply(query)).copy(), key -> queries.size());
      if (number == queries.size()) {
        queries.add(IntStream.builder());
      }
      queries.get(number).add(query);
    }
    return new KeySearch.Keys(
        queries.stream().map(each -> each.build().toArray()).toList(),
        columns.paths(),
        Condition.and(
            IntStream.range(0, keys.size())
                .mapToObj(i -> conditionOn(i, numbers.keySet()))
                .toList()),
        batch -> numbersOf(batch, numbers));
  }

  private int[] numbersOf(VectorSchemaRoot batch, Map<InternalRow, Integer> numbers) {
    try (ColumnarBatch rows = columns.view(table, batch)) {
      return IntStream.range(0, rows.numRows())
          .map(row -> numbers.getOrDefault(rightKeyOf.apply(rows.getRow(row)), -1))
          .toArray();
    }
  }

  /** Returns what zones can tell of one part of the keys. They know only of stored values. */
  private Condition conditionOn(int part, Set<InternalRow> wanted) {
    Expression right = keys.get(part).right();
    DataType type = right.dataType();
    Expression stored =
        right instanceof Cast cast
                && type instanceof IntegralType
                && cast.child().dataType() instanceof IntegralType from
                && from.defaultSize() <= type.defaultSize()
            ? cast.child()
            : right;
    return stored instanceof Attribute column
            && type instanceof AtomicType
            && Columns.find(table.schema(), ColumnPath.of(column.name())).isPresent()
        ? Conditions.oneOf(
            ColumnPath.of(column.name()),
            type,
            wanted.stream().map(key -> key.get(part, type)).toList())
        : Condition.TRUE;
  }
}
