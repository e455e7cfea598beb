package org.lance.spark.join.split;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.StructType;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.core.knn.score.VectorSink;
import org.lance.spark.core.store.vector.ListedRows;
import org.lance.spark.join.task.JoinMetrics;
import org.lance.spark.join.task.SearchTask;

/**
 * Reads the qualifying vectors of the table, once, and addresses each to the group of its list. It
 * serves an index that holds codes instead of the vectors.
 */
record RouteRows(Split split, List<ListedRows.Piece> pieces) implements Step {
  static final StructType SCHEMA =
      StructType.fromDDL("slot INT, list INT, row_id BIGINT, vector BINARY");

  private static final int LIST = 1;
  private static final int ROW_ID = 2;
  private static final int VECTOR = 3;

  /** Passes rows that this step has made to the sinks of their lists. */
  static void receive(
      Iterator<InternalRow> rows, int dimension, IntFunction<VectorSink> sinkOfList) {
    float[] vector = new float[dimension];
    rows.forEachRemaining(
        row -> {
          ByteBuffer.wrap(row.getBinary(VECTOR))
              .order(ByteOrder.LITTLE_ENDIAN)
              .asFloatBuffer()
              .get(vector);
          sinkOfList.apply(row.getInt(LIST)).accept(row.getLong(ROW_ID), vector);
        });
  }

  @Override
  public String name() {
    return "LanceRouteRows";
  }

  @Override
  public String toString() {
    return "from "
        + pieces.size()
        + " tasks, since the index does not hold the vectors as they are";
  }

  @Override
  public Set<Counter> counters() {
    return Set.of(Counter.BYTES_READ, Counter.OUTPUT_ROWS);
  }

  /** The operator has the left side as a child only if that may turn out to be small. */
  @Override
  public JavaRDD<InternalRow> execute(StepExec operator) {
    JavaSparkContext spark = JavaSparkContext.fromSparkContext(operator.sparkContext());
    if (operator.childPlans().stream().anyMatch(split.fewQueries()::areAllThereIs)) {
      return spark.emptyRDD();
    }
    split.plan().chooseRows();
    JoinMetrics counters = operator.counters();
    return spark
        .parallelize(IntStream.range(0, pieces.size()).boxed().toList(), Math.max(1, pieces.size()))
        .flatMap(piece -> read(pieces.get(piece), new SearchTask(split.plan(), counters)));
  }

  private Iterator<InternalRow> read(ListedRows.Piece piece, SearchTask task) {
    task.reserveBuffer();
    ListedRows rows = task.table().listedRows(piece);
    task.closeAtEnd(rows::close);
    UnsafeProjection output = UnsafeProjection.create(SCHEMA);
    ByteBuffer bytes =
        ByteBuffer.allocate(split.plan().dimension() * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return new Batches(
        task,
        () -> {
          if (!rows.next()) {
            return null;
          }
          bytes.asFloatBuffer().put(rows.vector());
          int slot =
              split
                  .slots()
                  .get(split.groups().ofRow(piece.clustering(), rows.list(), rows.rowId()));
          return List.<InternalRow>of(
                  output.apply(
                      new GenericInternalRow(
                          new Object[] {slot, rows.list(), rows.rowId(), bytes.array()})))
              .iterator();
        });
  }
}
