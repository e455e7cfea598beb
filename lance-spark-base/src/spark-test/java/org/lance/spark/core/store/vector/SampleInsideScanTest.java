package org.lance.spark.core.store.vector;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;
import org.lance.spark.core.knn.collect.Limit;
import org.lance.spark.core.knn.plan.SearchParameters;
import org.lance.spark.core.knn.plan.SearchRequest;
import org.lance.spark.core.knn.score.Kernels;
import org.lance.spark.core.knn.score.Metric;
import org.lance.spark.core.knn.score.Ranking;
import org.lance.spark.core.knn.score.SearchContext;
import org.lance.spark.core.slice.SlicePlan;
import org.lance.spark.core.store.scan.PlannedScan;
import org.lance.spark.core.store.scan.RowFilter;
import org.lance.spark.core.store.table.Caches;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.testing.SparkSuite;

class SampleInsideScanTest extends SparkSuite {
  private static final int ATTEMPTS = 12;

  /**
   * The first file overfills the 256 MB that a scan reads ahead. Whether the scan then pauses with
   * the second half opened is a race, which a busy core makes it lose one time in three.
   */
  @Test
  void aPausedScanDoesNotHoldUpTheSampleForTheAxes() {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('v.arrow.fixed-size-list.size' = 128) AS SELECT"
            + " array_repeat(float(id), 128) AS v FROM range(0, 1200000, 1, 1)");
    NearestPlan plan = planOfEveryRow();
    CompletableFuture<Void> done = new CompletableFuture<>();
    new Thread(
            () -> {
              while (!done.isDone()) {
                Thread.onSpinWait();
              }
            })
        .start();

    try {
      for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        Caches.invalidate(plan.snapshot().id().table());
        assertThat(CompletableFuture.runAsync(() -> sampleInsideScan(plan)))
            .failsWithin(Duration.ofSeconds(30))
            .withThrowableOfType(ExecutionException.class)
            .withMessageContaining("sampled");
      }
    } finally {
      done.complete(null);
    }
  }

  private static void sampleInsideScan(NearestPlan plan) {
    SearchContext context = new SearchContext(Kernels.best(), (counter, amount) -> {}, () -> {});
    try (StoredVectorTable table = new StoredVectorTable(plan, context)) {
      table.scan(
          table.slices(),
          (rowId, vector) -> {
            table.axes(Integer.MAX_VALUE, context.kernel());
            throw new IllegalStateException("sampled");
          });
    }
  }

  private NearestPlan planOfEveryRow() {
    try (Snapshot table = Snapshot.latest(new TableLocation(pathOf("t"), Map.of()))) {
      return NearestPlan.of(
          new PlannedScan(table.ref(), RowFilter.NONE, SlicePlan.unpruned(table.fragments(), "")),
          null,
          "v",
          new SearchRequest(
              Ranking.of(Metric.L2), Limit.nearest(1), SearchParameters.DEFAULTS, null),
          false);
    }
  }
}
