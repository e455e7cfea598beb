package org.lance.spark.core.slice;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.lance.spark.core.zone.FragmentInfo;
import org.lance.spark.core.zone.RowRange;
import org.lance.spark.core.zone.RowRanges;

class SplitPlannerTest {
  private static final long MAX_BYTES = 128L << 20;

  private static List<FragmentSlices> fragments(int count, long rows) {
    return IntStream.range(0, count)
        .mapToObj(id -> FragmentSlices.whole(new FragmentInfo(id, rows, 0, 0)))
        .toList();
  }

  private static List<List<FragmentSlices>> split(
      List<FragmentSlices> slices, SplitPlanner.SplitCost splitCost) {
    return new SplitPlanner(100, 16, MAX_BYTES, splitCost).split(List.of(slices));
  }

  @Test
  void aHugeFragmentIsCutAccordingToTheCostOfCutting() {
    assertThat(split(fragments(1, 10_000_000), SplitPlanner.SplitCost.FREE)).hasSize(16);
    assertThat(split(fragments(1, 100_000_000), SplitPlanner.SplitCost.FREE)).hasSize(80);
    assertThat(split(fragments(1, 10_000_000), SplitPlanner.SplitCost.COSTLY)).hasSize(16);
    assertThat(split(fragments(1, 100_000_000), SplitPlanner.SplitCost.COSTLY)).hasSize(16);
    assertThat(split(fragments(1, 10_000_000), SplitPlanner.SplitCost.BY_ID_IF_SMALL)).hasSize(7);
    assertThat(split(fragments(1, 20_000), SplitPlanner.SplitCost.COSTLY)).hasSize(1);
    assertThat(split(fragments(1, 10_000_000), SplitPlanner.SplitCost.NEVER)).hasSize(1);
  }

  @Test
  void tinyFragmentsArePacked() {
    assertThat(split(fragments(5000, 10), SplitPlanner.SplitCost.FREE))
        .hasSize(32)
        .allSatisfy(task -> assertThat(task).hasSizeBetween(156, 157));
    assertThat(split(List.of(), SplitPlanner.SplitCost.FREE)).isEmpty();
  }

  @Test
  void groupsAreNeverMixed() {
    List<FragmentSlices> all = fragments(6, 10);
    assertThat(
            new SplitPlanner(1, 1, MAX_BYTES, SplitPlanner.SplitCost.FREE)
                .split(List.of(all.subList(0, 2), all.subList(2, 6))))
        .containsExactly(all.subList(0, 2), all.subList(2, 6));
  }

  @Property(seed = "1", tries = 300)
  void everyRowIsInExactlyOneTaskAndInOrder(
      @ForAll @Size(max = 12) List<@IntRange(min = 1, max = 300) Integer> sizes,
      @ForAll @IntRange(min = 1, max = 40) int cores) {
    List<FragmentSlices> slices =
        IntStream.range(0, sizes.size())
            .mapToObj(
                id ->
                    new FragmentSlices(
                        new FragmentInfo(id, 1000, 0, 0),
                        new RowRanges(
                            List.of(new RowRange(3, 3 + sizes.get(id)), new RowRange(500, 520)))))
            .toList();
    List<List<FragmentSlices>> tasks =
        new SplitPlanner(1 << 18, cores, MAX_BYTES, SplitPlanner.SplitCost.FREE)
            .split(List.of(slices));
    assertThat(addresses(tasks.stream().flatMap(List::stream)))
        .isEqualTo(addresses(slices.stream()));
  }

  private static List<Long> addresses(Stream<FragmentSlices> all) {
    return all.flatMap(
            slices ->
                slices.rows().ranges().stream()
                    .flatMap(range -> LongStream.range(range.start(), range.end()).boxed())
                    .map(row -> slices.fragment().id() * 1000L + row))
        .toList();
  }

  @Test
  void tasksOfAFewFragmentsAreEvenWhereCuttingIsFree() {
    assertThat(
            new SplitPlanner(100, 2, 180_000_000, SplitPlanner.SplitCost.FREE)
                .split(List.of(fragments(10, 1_000_000))))
        .hasSize(6)
        .allSatisfy(
            task ->
                assertThat(task.stream().mapToLong(some -> some.rows().rowCount()).sum())
                    .isBetween(1_666_000L, 1_667_000L));
  }
}
