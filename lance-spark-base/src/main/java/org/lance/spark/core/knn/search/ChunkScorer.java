package org.lance.spark.core.knn.search;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import org.lance.spark.core.knn.score.BlockSearch;
import org.lance.spark.core.knn.score.Kernel;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.PackedRows;
import org.lance.spark.core.knn.score.RowPacker;
import org.lance.spark.core.knn.score.VectorSink;

/** Feeds chunks of rows to the search of one block, as sketches where making those pays. */
public final class ChunkScorer {
  /**
   * Sketching a row costs as much as scoring it for some 200 queries, and halves that cost at
   * least.
   */
  private static final int MIN_VISITORS = 512;

  private final BlockSearch search;
  private final VectorTable table;
  private final Metric metric;
  private final Kernel kernel;

  public ChunkScorer(BlockSearch search, VectorTable table, Metric metric, Kernel kernel) {
    this.search = search;
    this.table = table;
    this.metric = metric;
    this.kernel = kernel;
  }

  /** Scores a chunk that is not kept. */
  public void scoreOnce(PackedRows rows, int[] queries, LongPredicate qualifies) {
    search.visit(
        queries.length < MIN_VISITORS
            ? rows
            : sketched(List.of(rows), queries.length).map(one -> one.get(0)).orElse(rows),
        queries,
        qualifies);
    search.rankCandidates();
  }

  public void score(HeldList list, int[] queries, LongPredicate qualifies) {
    if (queries.length > 0) {
      list.chunksFor(queries.length, this).forEach(rows -> search.visit(rows, queries, qualifies));
    }
  }

  /** Scores every row of a scan, which may have vectors of the wrong length. */
  public void scoreScan(Consumer<VectorSink> scan, long expectedRows, int[] queries) {
    RowPacker packer =
        new RowPacker(
            metric, kernel, expectedRows, rows -> scoreOnce(rows, queries, rowId -> true));
    scan.accept(packer.checkingLengths(search::requireDimension));
    packer.flush();
  }

  /**
   * Returns the sketches of chunks that so many queries are about to meet, if the table has axes
   * that pay.
   */
  Optional<List<PackedRows>> sketched(List<PackedRows> chunks, int queries) {
    long rows = chunks.stream().mapToLong(PackedRows::size).sum();
    return search.sketchesPay()
        ? table
            .axes(rows * queries, kernel)
            .map(axes -> chunks.stream().map(chunk -> axes.sketch(chunk, kernel)).toList())
        : Optional.empty();
  }
}
