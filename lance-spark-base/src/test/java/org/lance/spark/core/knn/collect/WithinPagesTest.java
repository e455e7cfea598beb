package org.lance.spark.core.knn.collect;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class WithinPagesTest {
  @Property(seed = "1", tries = 300)
  void thePagesHoldEachRowWithinTheBoundOnce(
      @ForAll @IntRange(min = 1, max = 12) int queries,
      @ForAll @IntRange(min = 2, max = 80) int capacity,
      @ForAll long seed) {
    Random random = new Random(seed);
    List<List<Integer>> pairs = new ArrayList<>();
    for (int query = 0; query < queries; query++) {
      for (int row = random.nextBoolean() ? random.nextInt(100) : 0; row > 0; row--) {
        pairs.add(List.of(query, row));
      }
    }
    WithinPages pages =
        new WithinPages(
            0,
            queries,
            1,
            (long) capacity * AllWithin.BYTES_PER_ROW,
            (some, collector) -> {
              Collections.shuffle(pairs, random);
              for (List<Integer> pair : pairs) {
                int query = Arrays.binarySearch(some, pair.get(0));
                if (query >= 0 && pair.get(1) % 3 <= collector.bound(query)) {
                  collector.collect(query, pair.get(1) % 3, pair.get(1));
                }
              }
            });

    List<List<Integer>> found = new ArrayList<>();
    int nextQuery = 0;
    for (MatchPage page; (page = pages.next()) != null; ) {
      Neighbours rows = page.rows();
      assertThat(page.firstQuery()).isEqualTo(nextQuery);
      assertThat(rows.size()).isLessThan(capacity);
      for (int query = 0; query < rows.queries(); query++) {
        for (int rank = 0; rank < rows.count(query); rank++) {
          found.add(List.of(page.firstQuery() + query, (int) rows.rowId(query, rank)));
        }
      }
      nextQuery += rows.queries() - (page.goesOn() ? 1 : 0);
    }

    assertThat(nextQuery).isEqualTo(queries);
    assertThat(found)
        .containsExactlyInAnyOrderElementsOf(
            pairs.stream().filter(pair -> pair.get(1) % 3 <= 1).toList());
  }
}
