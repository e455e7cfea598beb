package org.lance.spark.read;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.lance.spark.core.slice.FragmentSlices;
import org.lance.spark.core.store.scan.PassingRows;
import org.lance.spark.core.store.scan.ScanSpec;
import org.lance.spark.core.store.scan.SliceReader;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.Longs;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.text.TextMatch;
import org.lance.spark.core.store.text.TextQuery;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * The boolean columns, after a scan's others, that tell which rows match text queries.
 *
 * @param required Spark drops a row unless it is true in a column of each of these groups
 */
record MatchColumns(SortedMap<String, TextQuery> queries, List<List<String>> required)
    implements Serializable {
  /** Reading a row by its id takes as long as scanning this many. */
  private static final int SCANNED_PER_FETCHED = 16;

  /** The matches in one task's slices. */
  final class Found {
    private final Snapshot table;
    private final List<FragmentSlices> slices;
    private final Map<String, Roaring64NavigableMap> ids = new TreeMap<>();

    Found(Snapshot table, List<FragmentSlices> slices) {
      this.table = table;
      this.slices = slices;
      queries.forEach(
          (name, query) ->
              ids.put(name, query.run(table, slices, TaskContext.get()::killTaskIfInterrupted)));
    }

    /** Reads only the rows that Spark may keep, if they are few. */
    SliceReader read(ScanSpec spec) {
      long rows = slices.stream().mapToLong(FragmentSlices::estimatedLiveRows).sum();
      Optional<Roaring64NavigableMap> few =
          required.stream()
              .map(this::inAny)
              .reduce(
                  (both, next) -> {
                    both.and(next);
                    return both;
                  })
              .filter(kept -> kept.getLongCardinality() <= rows / SCANNED_PER_FETCHED);
      if (few.isEmpty()) {
        return new SliceReader(table, spec, slices);
      }
      long[] candidates = few.get().toArray();
      LongPredicate passes = new PassingRows(table, spec.filter(), slices).among(candidates);
      return SliceReader.ofIds(
          table, spec, Arrays.stream(candidates).filter(passes).toArray(), slices);
    }

    ColumnarBatch addTo(ColumnarBatch batch, VectorSchemaRoot stored) {
      if (ids.isEmpty()) {
        return batch;
      }
      long[] rowIds = Longs.of(stored.getVector(Columns.ROW_ID));
      return new ColumnarBatch(
          Stream.concat(
                  IntStream.range(0, batch.numCols()).mapToObj(batch::column),
                  ids.values().stream().map(matching -> column(matching, rowIds)))
              .toArray(ColumnVector[]::new),
          batch.numRows());
    }

    private Roaring64NavigableMap inAny(List<String> columns) {
      Roaring64NavigableMap union = new Roaring64NavigableMap();
      columns.forEach(name -> union.or(ids.get(name)));
      return union;
    }
  }

  /** Plans those of the matches that are among the wanted columns. */
  static MatchColumns of(
      Snapshot table, Map<String, TextMatch> matches, StructType wanted, List<Predicate> filters) {
    SortedMap<String, TextQuery> queries = new TreeMap<>();
    for (String name : wanted.fieldNames()) {
      if (matches.containsKey(name)) {
        queries.put(name, new TextQuery(table, matches.get(name)));
      }
    }
    return new MatchColumns(
        queries,
        filters.stream()
            .map(filter -> alternatives(filter).toList())
            .filter(names -> queries.keySet().containsAll(names))
            .toList());
  }

  StructType without(StructType schema) {
    return new StructType(
        Arrays.stream(schema.fields())
            .filter(field -> !queries.containsKey(field.name()))
            .toArray(StructField[]::new));
  }

  StructType after(StructType schema) {
    StructType all = schema;
    for (String name : queries.keySet()) {
      all = all.add(name, DataTypes.BooleanType, false);
    }
    return all;
  }

  /** Returns the columns as EXPLAIN shows them, with a leading comma; empty if there are none. */
  String describe() {
    return queries.values().stream()
        .map(query -> ", text index: " + query)
        .distinct()
        .collect(joining());
  }

  /** Names the columns of {@code a = true OR b = true}. Any other term gives an empty name. */
  private static Stream<String> alternatives(Expression filter) {
    Expression[] operands = filter.children();
    String operator = filter instanceof Predicate predicate ? predicate.name() : "";
    if (operator.equals("OR")) {
      return Arrays.stream(operands).flatMap(MatchColumns::alternatives);
    }
    return Stream.of(
        operator.equals("=")
                && operands[0] instanceof NamedReference column
                && operands[1] instanceof Literal<?> literal
                && Boolean.TRUE.equals(literal.value())
            ? column.fieldNames()[0]
            : "");
  }

  private static ColumnVector column(Roaring64NavigableMap matching, long[] rowIds) {
    OnHeapColumnVector column = new OnHeapColumnVector(rowIds.length, DataTypes.BooleanType);
    for (int row = 0; row < rowIds.length; row++) {
      column.putBoolean(row, matching.contains(rowIds[row]));
    }
    return column;
  }
}
