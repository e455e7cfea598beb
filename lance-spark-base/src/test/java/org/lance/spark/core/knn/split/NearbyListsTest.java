package org.lance.spark.core.knn.split;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.lance.spark.core.knn.search.ListPart;

class NearbyListsTest {
  @Property(seed = "1", tries = 200)
  void everyRowIsInOneGroupAndNoGroupPassesTheLimit(
      @ForAll List<@IntRange(max = 3000) Integer> rows,
      @ForAll @IntRange(min = 50, max = 2000) int maxRows,
      @ForAll long seed) {
    Random random = new Random(seed);
    long[] sizes = rows.stream().mapToLong(Integer::longValue).toArray();
    List<float[]> centroids =
        rows.stream()
            .map(size -> new float[] {random.nextInt(3), size == 7 ? Float.NaN : 0})
            .toList();
    long[] grouped = new long[sizes.length];

    for (Group group : NearbyLists.group(0, centroids, sizes, 1 + random.nextInt(20), maxRows)) {
      long inGroup = 0;
      for (ListPart part : ((Group.OfLists) group).parts()) {
        int partRows = part.end(rows.get(part.list())) - part.start(rows.get(part.list()));
        grouped[part.list()] += partRows;
        inGroup += partRows;
      }
      assertThat(inGroup).isBetween(1L, Math.min(maxRows, group.rows()));
    }

    assertThat(grouped).isEqualTo(sizes);
  }

  @Example
  void listsThatLieTogetherShareAGroup() {
    List<float[]> centroids =
        IntStream.range(0, 40).mapToObj(list -> new float[] {list % 4 * 100, list}).toList();
    long[] sizes = LongStream.generate(() -> 10).limit(40).toArray();

    assertThat(NearbyLists.group(0, centroids, sizes, 4, 1000))
        .hasSize(4)
        .allMatch(
            group ->
                ((Group.OfLists) group)
                        .parts().stream().map(part -> part.list() % 4).distinct().count()
                    == 1);
  }
}
