package org.lance.spark.core.knn.search;

import java.util.List;
import java.util.Optional;
import org.lance.spark.core.knn.score.CentroidRanking;
import org.lance.spark.core.knn.score.Kernel;
import org.lance.spark.core.knn.score.PrincipalAxes;
import org.lance.spark.core.knn.score.VectorSink;
import org.lance.spark.core.slice.FragmentSlices;

/** The right side of a join, as one task sees it. Only live rows that pass its filter qualify. */
public interface VectorTable {
  /** Streams the qualifying rows of some slices. */
  void scan(List<FragmentSlices> slices, VectorSink sink);

  /** The slices in which rows may qualify. */
  List<FragmentSlices> slices();

  /** Those of the {@link #slices} that no segment of the index covers. */
  List<FragmentSlices> unindexedSlices();

  /** Returns the estimated number of live rows that a scan reads, before the filter. */
  long scannedRows();

  /** Returns how many of the {@link #scannedRows} no segment covers. */
  default long unindexedRows() {
    return unindexedSlices().stream().mapToLong(FragmentSlices::estimatedLiveRows).sum();
  }

  /** Returns how many rows qualify. If there is a filter, the first call evaluates it. */
  long qualifyingRows();

  /**
   * Returns the index's segments, or none if the batched strategy cannot search it. No row
   * qualifies in two segments.
   */
  List<Clustering> clusterings();

  /** Returns a clustering's centroids, ready to be ranked. */
  CentroidRanking rankingOf(Clustering clustering, Kernel kernel);

  /**
   * Returns the axes for sketches, if those pay, for a search that is about to score so many pairs.
   * It may read a sample.
   */
  Optional<PrincipalAxes> axes(long pairs, Kernel kernel);

  /** Streams the candidates that one native search returns. */
  void probe(float[] query, int candidates, int probes, int ef, VectorSink sink);
}
