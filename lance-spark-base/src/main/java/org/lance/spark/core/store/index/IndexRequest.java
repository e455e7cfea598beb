package org.lance.spark.core.store.index;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.lance.index.Index;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.vector.VectorIndexParams;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.commit.FileChecks;
import org.lance.spark.core.store.commit.LanceCommit;
import org.lance.spark.core.store.schema.LanceNames;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.core.zone.FragmentInfo;

/** An index to build. It replaces any index of the same name. */
public record IndexRequest(String name, ColumnPath column, IndexParameters parameters)
    implements Serializable {
  public IndexRequest {
    if (name.isEmpty() || name.startsWith("__lance") || !LanceNames.isQuotable(name)) {
      throw new IllegalArgumentException(
          "An index cannot be named '"
              + name
              + "'. Use letters, digits and underscores, and do not start with __lance.");
    }
  }

  /** Commits an index that covers no rows yet. */
  public TableRef commitEmpty(Snapshot table) {
    if (isVector()) {
      throw new IllegalArgumentException(
          "A vector index cannot start empty, since it needs rows to train its centroids. Leave"
              + " out train.");
    }
    IndexOptions index = toLance(table).train(false).build();
    return LanceCommit.run(table, action(), dataset -> dataset.createIndex(index));
  }

  /** Builds the index in this JVM and commits it. See {@link LanceCommit}. */
  TableRef buildAndCommit(Snapshot table, @Nullable VectorModel model) {
    FileChecks.requireReadable(table, fragment -> true);
    IndexOptions index = forTable(table, model);
    return LanceCommit.run(table, action(), dataset -> dataset.createIndex(index));
  }

  boolean isVector() {
    return parameters instanceof IndexParameters.Vector;
  }

  /** Whether this is a vector index whose centroids Lance can be given. */
  boolean takesModel(Snapshot table) {
    return isVector() && vectorSettings(table).takesCentroids() && table.canListFragments();
  }

  /**
   * Whether tasks can each build a segment of the index. Lance refuses a bitmap segment of several
   * fragments, and cannot extend a btree of several segments.
   */
  boolean buildsInSegments(Snapshot table) {
    return isVector()
        ? takesModel(table) && !vectorSettings(table).isCodedWronglyInSegments()
        : parameters.method() == IndexMethod.ZONEMAP;
  }

  /** Checks a request for a vector index against its column. */
  VectorIndexSettings vectorSettings(Snapshot table) {
    return new VectorIndexSettings(column, (IndexParameters.Vector) parameters, table);
  }

  /** Builds a segment over some fragments, and commits nothing. */
  Index buildSegment(Snapshot table, List<FragmentInfo> fragments, @Nullable VectorModel model) {
    IndexOptions segment = forSegment(table, fragments, model);
    return table.write(action(), dataset -> dataset.createIndex(segment));
  }

  /** Checks the request, and returns it in Lance's form. Lance trains what no model gives it. */
  IndexOptions forTable(Snapshot table, @Nullable VectorModel model) {
    return (isVector() ? toLance(vectorSettings(table).forTable(table, model)) : toLance(table))
        .build();
  }

  /** Like {@link #forTable}. A vector index needs its model. */
  IndexOptions forSegment(
      Snapshot table, List<FragmentInfo> fragments, @Nullable VectorModel model) {
    return (isVector()
            ? toLance(
                vectorSettings(table)
                    .forSegment(requireNonNull(model), SegmentPlanner.rowsOf(fragments)))
            : toLance(table))
        .withFragmentIds(fragments.stream().map(FragmentInfo::id).toList())
        .build();
  }

  /** Checks a request for any index but a vector index, and returns it in Lance's form. */
  IndexOptions.Builder toLance(Snapshot table) {
    return toLance(
        IndexParams.builder().setScalarIndexParams(ScalarSettings.of(table, column, parameters)));
  }

  private IndexOptions.Builder toLance(VectorIndexParams vector) {
    return toLance(IndexParams.builder().setVectorIndexParams(vector));
  }

  private IndexOptions.Builder toLance(IndexParams.Builder params) {
    return IndexOptions.builder(
            List.of(LanceNames.inIndexCall(column)), parameters.method().type, params.build())
        .withIndexName(name)
        .replace(true);
  }

  String action() {
    return "build the index " + name + " on";
  }
}
