package org.lance.spark.core.store.index;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.spark.core.zone.FragmentInfo;

class SegmentPlannerTest {
  private final SegmentPlanner planner = new SegmentPlanner(200, 2_000_000);
  private final List<FragmentInfo> fragments = new ArrayList<>();
  private final List<List<FragmentInfo>> segments = new ArrayList<>();

  /** Adds rows to the table, extends the index, and returns how many rows that indexed. */
  private long add(long rows) {
    for (long left = rows; left > 0; left -= 1_000_000) {
      fragments.add(new FragmentInfo(fragments.size(), Math.min(left, 1_000_000), 0, 0));
    }
    List<List<FragmentInfo>> built = planner.plan(fragments, segments);
    Set<FragmentInfo> indexed = built.stream().flatMap(List::stream).collect(toSet());
    segments.removeIf(indexed::containsAll);
    segments.addAll(built);
    assertThat(segments.stream().flatMap(List::stream).map(FragmentInfo::id).sorted().toList())
        .isEqualTo(IntStream.range(0, fragments.size()).boxed().toList());
    assertThat(segments).hasSizeLessThanOrEqualTo(32);
    return SegmentPlanner.rowsOf(List.copyOf(indexed));
  }

  @ParameterizedTest
  @CsvSource({"20000, 8", "700000, 8", "5000000, 12"})
  void manyExtensionsKeepFewSegmentsAndIndexEachRowAFewTimes(long rows, int times) {
    add(100_000_000);
    assertThat(segments).hasSize(16);
    long indexed = LongStream.range(0, 200).map(run -> add(rows)).sum();

    assertThat(indexed).isLessThan(200 * rows * times);
  }

  @Test
  void aSmallTableKeepsOneSegment() {
    LongStream.of(1000, 1, 5000, 3).forEach(this::add);
    assertThat(segments).hasSize(1);
  }

  @Test
  void tasksGetEqualRows() {
    add(64_000_000);

    assertThat(segments).hasSize(16).extracting(SegmentPlanner::rowsOf).containsOnly(4_000_000L);
  }
}
