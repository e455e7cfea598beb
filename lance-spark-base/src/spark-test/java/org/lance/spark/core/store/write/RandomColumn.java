package org.lance.spark.core.store.write;

import java.util.List;
import java.util.Random;

/**
 * Makes the SQL for a column of a random nested type, as a function of {@code id}. The rows fall
 * into a few long stretches, and each array, map, struct and leaf has its own share of NULLs and
 * empty values in each stretch. Half of the columns have one long array, so that they fill several
 * pages.
 */
final class RandomColumn {
  private static final List<Integer> PERCENTS = List.of(0, 0, 0, 10, 50, 93, 99, 100, 100);

  private final Random random;
  private final int[] stretchEnds;

  /** Whether each stretch is free of NULL and empty values at every level. */
  private final boolean[] isFull;

  private final boolean isLong;
  private boolean hasItsLongArray;
  private int salt;

  RandomColumn(Random random, int rows) {
    this.random = random;
    this.stretchEnds = random.ints(1 + random.nextInt(2), 0, rows).sorted().toArray();
    this.isFull = new boolean[stretchEnds.length + 1];
    for (int stretch = 0; stretch < isFull.length; stretch++) {
      isFull[stretch] = random.nextInt(4) == 0;
    }
    this.isLong = random.nextBoolean();
  }

  String sql() {
    return value(1 + random.nextInt(3));
  }

  private String value(int depth) {
    if (depth == 0) {
      return orNull(leaf());
    }

    return switch (random.nextInt(5)) {
      case 0 -> orNull("named_struct('a', %s, 'b', %s)".formatted(value(depth - 1), leaf()));
      case 1 -> orNull("IF(%s, map(), map(id, %s))".formatted(sometimes(), value(depth - 1)));
      default ->
          orNull(
              "array_repeat(%s, IF(%s, 0, %d))".formatted(value(depth - 1), sometimes(), length()));
    };
  }

  private int length() {
    if (isLong && !hasItsLongArray) {
      hasItsLongArray = true;
      return 16;
    }
    return 1 + random.nextInt(3);
  }

  private String leaf() {
    List<String> narrowFirst =
        List.of(
            "xxhash64(id)",
            "tinyint(id % 100)",
            "7",
            "id % 3 = 0",
            "double(id) / 3",
            "CAST(id AS DECIMAL(30, 2))",
            "concat('tag', id % 5)",
            "string(hash(id))",
            "IF(id % 1000 = 0, repeat(md5(string(id)), 40), '')",
            "repeat(md5(string(id)), 9)");
    return pick(isLong ? narrowFirst.subList(0, narrowFirst.size() - 1) : narrowFirst);
  }

  private String orNull(String value) {
    return random.nextInt(3) == 0 ? value : "IF(%s, NULL, %s)".formatted(sometimes(), value);
  }

  private String sometimes() {
    StringBuilder percent = new StringBuilder("CASE");
    for (int stretch = 0; stretch < stretchEnds.length; stretch++) {
      percent.append(" WHEN id < %d THEN %d".formatted(stretchEnds[stretch], percentIn(stretch)));
    }
    return "pmod(hash(id, %d), 100) < %s ELSE %d END"
        .formatted(salt++, percent, percentIn(stretchEnds.length));
  }

  private int percentIn(int stretch) {
    return isFull[stretch] ? 0 : pick(PERCENTS);
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
