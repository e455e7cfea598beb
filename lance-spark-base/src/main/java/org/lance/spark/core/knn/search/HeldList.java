package org.lance.spark.core.knn.search;

import java.util.List;
import org.lance.spark.core.knn.score.PackedRows;

/**
 * The chunks of a list that stays in memory. They become sketches once enough queries have met
 * them.
 */
public final class HeldList {
  /**
   * Sketching costs as much as scoring for about this many queries, and as many more are likely to
   * come.
   */
  private static final int MIN_VISITORS = 256;

  private List<PackedRows> chunks;
  private boolean maySketch;
  private long visitors;

  /** Holds chunks. Unless {@code maySketch}, no memory was set aside for sketches. */
  public HeldList(List<PackedRows> chunks, boolean maySketch) {
    this.chunks = chunks;
    this.maySketch = maySketch;
  }

  /** Returns the chunks, which this many more queries are about to meet. */
  synchronized List<PackedRows> chunksFor(int queries, ChunkScorer scorer) {
    visitors += queries;
    if (maySketch && visitors >= MIN_VISITORS) {
      scorer
          .sketched(chunks, queries)
          .ifPresent(
              sketches -> {
                chunks = sketches;
                maySketch = false;
              });
    }
    return chunks;
  }
}
