package org.lance.spark.tools.bench;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;

/**
 * Ways of getting one result, which {@link SqlTimer} times in turn.
 *
 * @param contenders for each, its statements; the last one is timed
 */
record Contest(int runs, List<List<String>> contenders) implements Serializable {
  record Score(double seconds, long shuffledBytes) {}

  static Contest ofQueries(int runs, String... queries) {
    return new Contest(runs, Arrays.stream(queries).map(List::of).toList());
  }
}
