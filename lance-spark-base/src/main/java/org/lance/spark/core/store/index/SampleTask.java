package org.lance.spark.core.store.index;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.lance.Dataset;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.commit.TaskRunner;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;

/**
 * Reads some of a table's vectors for training. The rows are visited in an order that covers the
 * table evenly from the start, and each row once; a task reads the rows from place {@code from} up
 * to {@code to} in that order.
 */
record SampleTask(
    TableRef base, ColumnPath column, Metric metric, int batchRows, long from, long to)
    implements TaskRunner.Task<float[][]> {
  private static final double GOLDEN_RATIO = 0.6180339887498949;

  /** Leaves out the vectors that Lance does not index. For cosine, returns unit vectors. */
  @Override
  public float[][] run() {
    List<float[]> vectors = new ArrayList<>();
    try (Snapshot table = base.open()) {
      long[] rows = rowNumbers(table.countRows());
      for (int start = 0; start < rows.length; start += batchRows) {
        List<Long> batch =
            Arrays.stream(rows, start, Math.min(rows.length, start + batchRows)).boxed().toList();
        vectors.addAll(
            table.call(
                "sample",
                dataset ->
                    Failures.attempt("sample", base.location(), () -> take(dataset, batch))));
      }
    }
    return vectors.toArray(float[][]::new);
  }

  private long[] rowNumbers(long rows) {
    BigInteger count = BigInteger.valueOf(rows);
    BigInteger step =
        Stream.iterate(BigInteger.valueOf((long) (rows * GOLDEN_RATIO)), BigInteger.ONE::add)
            .filter(candidate -> candidate.gcd(count).equals(BigInteger.ONE))
            .findFirst()
            .orElseThrow();
    long first = step.multiply(BigInteger.valueOf(from)).mod(count).longValue();
    return LongStream.iterate(first, row -> (row + step.longValue()) % rows)
        .limit(to - from)
        .sorted()
        .toArray();
  }

  private List<float[]> take(Dataset dataset, List<Long> rows) throws IOException {
    List<float[]> vectors = new ArrayList<>();
    try (ArrowReader reader = dataset.take(rows, List.of(LanceNames.inProjection(column)))) {
      while (reader.loadNextBatch()) {
        FieldVector values = reader.getVectorSchemaRoot().getVector(0);
        while (values instanceof StructVector parent) {
          values = parent.getChildrenFromFields().get(0);
        }
        FixedSizeListVector lists = (FixedSizeListVector) values;
        int length = lists.getListSize();
        for (int row = 0; row < lists.getValueCount(); row++) {
          if (!lists.isNull(row)) {
            float[] vector = new float[length];
            lists
                .getDataVector()
                .getDataBuffer()
                .nioBuffer((long) row * length * Float.BYTES, length * Float.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .asFloatBuffer()
                .get(vector);
            usable(vector).ifPresent(vectors::add);
          }
        }
      }
    }
    return vectors;
  }

  private Optional<float[]> usable(float[] vector) {
    double norm = Metric.norm(vector);
    if (!Double.isFinite(norm) || metric.isUnscorable(norm)) {
      return Optional.empty();
    }
    if (metric == Metric.COSINE) {
      for (int d = 0; d < vector.length; d++) {
        vector[d] = (float) (vector[d] / norm);
      }
    }
    return Optional.of(vector);
  }
}
