package org.lance.spark.core.store.ivf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.core.store.ivf.ListFile.Part;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.testing.FaultyStore;
import org.lance.spark.testing.SparkSuite;

class ListFileTest extends SparkSuite {
  private static final int ROWS = 6000;

  private void table(String properties, String method, String options) {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('v.arrow.fixed-size-list.size' = '512' %s) AS SELECT id,"
            + " transform(sequence(1, 512), d -> float(hash(id, d) / 2e9)) v FROM range(0, %d, 1,"
            + " 1)",
        properties, ROWS);
    sql("ALTER TABLE t CREATE INDEX i USING %s (v) WITH (num_partitions = 5 %s)", method, options);
  }

  @ParameterizedTest
  @CsvSource({
    "ivf_flat,''",
    "ivf_rq,''",
    "ivf_hnsw_sq,',m=4,ef_construction=8'",
    "ivf_sq,''",
    "ivf_pq,',num_bits=4,num_sub_vectors=128'",
    "ivf_hnsw_pq,',num_bits=4,num_sub_vectors=128,m=4,ef_construction=8'"
  })
  void theRowIdsAreReadWithoutTheVectors(String method, String options) throws IOException {
    table("", method, options);
    try (FaultyStore store = new FaultyStore(folder);
        Snapshot table =
            Snapshot.latest(new TableLocation(FaultyStore.ROOT + "/t.lance", store.options()))) {
      IvfLayout layout = IvfLayout.ofAll(table, table.indexSegments()).get(0);
      ListFile file = new ListFile(table.location(), table.indexSegments().get(0).uuid(), layout);
      List<Part> all = file.whole(0, 1, 2, 3, 4);
      List<Long> ids = new ArrayList<>();
      long start = store.bytesServed();
      file.readIds(all, (list, id) -> ids.add(id));
      long idBytes = store.bytesServed() - start;
      file.read(all, 1000, batch -> (list, row) -> {});
      long allBytes = store.bytesServed() - start - idBytes;

      assertThat(layout.type()).isEqualToIgnoringCase(method);
      assertThat(ids.stream().sorted().toList())
          .isEqualTo(LongStream.range(0, ROWS).boxed().toList());
      // Opening the file reads its last 64 KiB.
      assertThat(idBytes).isLessThan((64 << 10) + ROWS * 8L);
      assertThat(allBytes).isGreaterThan(ROWS * 64L);
    }
  }

  @Test
  void partsOfListsAreRead() {
    table("", "ivf_flat", "");
    try (Snapshot table = Snapshot.latest(new TableLocation(pathOf("t"), Map.of()))) {
      IvfLayout layout = IvfLayout.ofAll(table, table.indexSegments()).get(0);
      ListFile file = new ListFile(table.location(), table.indexSegments().get(0).uuid(), layout);
      Map<Integer, List<Long>> lists = new HashMap<>();
      file.readIds(
          file.whole(0, 1, 2, 3, 4),
          (list, id) -> lists.computeIfAbsent(list, key -> new ArrayList<>()).add(id));
      List<Part> parts =
          List.of(
              new Part(0, 3, 3),
              new Part(0, 7, layout.listSize(0)),
              new Part(1, 0, 20),
              new Part(1, 31, 32),
              new Part(4, 5, 25));
      List<String> read = new ArrayList<>();
      file.read(
          parts,
          16,
          batch -> (list, row) -> read.add(list + ":" + batch.getVector(0).getObject(row)));

      assertThat(read)
          .isEqualTo(
              parts.stream()
                  .flatMap(
                      part ->
                          lists.get(part.list()).subList(part.start(), part.end()).stream()
                              .map(id -> part.list() + ":" + id))
                  .toList());
      assertFails(() -> file.readIds(file.whole(1, 0), (list, id) -> {}), "out of order");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theLayoutIsThatOfLancesStatisticsAndSegmentsShareCentroids(boolean float16) {
    assumeFalse(float16 && isSpark3());
    table(", 'v.arrow.float16' = '" + float16 + "'", "ivf_flat", ", metric = 'cosine'");
    sql("INSERT INTO t SELECT * FROM t WHERE id < 500");
    otherWriter("t").addIndexSegment();
    List<?> statistics =
        (List<?>) otherWriter("t").call(t -> t.getIndexStatistics("i")).get("indices");
    Map<?, ?> first = (Map<?, ?>) statistics.get(0);
    try (Snapshot table = Snapshot.latest(new TableLocation(pathOf("t"), Map.of()))) {
      List<IvfLayout> layouts = IvfLayout.ofAll(table, table.indexSegments());
      IvfLayout layout = layouts.get(0);

      assertThat(layouts).extracting(IvfLayout::rows).containsExactly(ROWS, 500);
      assertThat(layouts.get(1).centroids()).isSameAs(layout.centroids());
      assertThat(layout.metric()).isEqualTo("cosine");
      assertThat(((List<?>) first.get("partitions")).get(3))
          .isEqualTo(Map.of("size", layout.listSize(3)));
      List<?> centroid = (List<?>) ((List<?>) first.get("centroids")).get(4);
      assertThat(layout.centroids().get(4))
          .containsExactly(
              centroid.stream().map(x -> ((Number) x).floatValue()).toArray(Float[]::new));
    }
  }
}
