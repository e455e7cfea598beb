package org.lance.spark.core.knn;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ListCacheTest {
  private final ListCache cache = new ListCache();

  @Test
  void aSegmentDisplacesOthersButNeverItself() {
    assertThat(cache.reserve("old", 0, 60, 100)).isPresent();
    assertThat(cache.reserve("new", 0, 60, 100)).isPresent();
    assertThat(cache.reserve("new", 1, 60, 100)).isEmpty();
    assertThat(cache.find("old", 0)).isEmpty();
    assertThat(cache.usedBytes()).isEqualTo(60);
  }

  @Test
  void aListThatWasNotLoadedIsFreeForAnotherTask() {
    ListCache.Slot slot = cache.reserve("segment", 0, 60, 100).orElseThrow();
    assertThat(cache.reserve("segment", 0, 1, 100)).isEmpty();
    cache.abandonIfEmpty("segment", 0, slot);
    assertThat(cache.reserve("segment", 0, 100, 100)).isPresent();
  }
}
