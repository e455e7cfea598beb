package org.lance.spark.core.knn.score;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.spark.core.knn.collect.Limit;
import org.lance.spark.core.knn.collect.NearestK;
import org.lance.spark.core.knn.collect.Neighbours;

/** Compares the search, on each kernel, with a brute-force ranking in double precision. */
class BlockSearchTest {
  /** Distributions of vectors, most of which make the kernel's float estimates nearly useless. */
  enum Distribution {
    UNIT(0, 1),
    FAR(1e5, 1),
    FAR_BUT_UNCENTRED(1e4, 1),
    NEARLY_EQUAL(1, 1e-6),
    TINY(0, 1e-25),
    HUGE(0, 1e17),
    OVERFLOWING(0, 1e30);

    private final double offset;
    private final double scale;

    Distribution(double offset, double scale) {
      this.offset = offset;
      this.scale = scale;
    }

    float[] draw(Random random, int dimension) {
      float[] vector = new float[dimension];
      double shift = this == FAR_BUT_UNCENTRED && random.nextInt(20) == 0 ? 0 : offset;
      for (int d = 0; d < dimension; d++) {
        vector[d] = (float) (shift + scale * random.nextGaussian());
      }
      return vector;
    }
  }

  @Test
  void thisJvmRunsTheSimdKernel() {
    assertThat(Kernels.best()).isInstanceOf(SimdKernel.class);
  }

  @Property(seed = "1", tries = 600)
  void matchesBruteForceSearch(
      @ForAll Metric metric,
      @ForAll Distribution distribution,
      @ForAll @IntRange(max = 2) int kernelKind,
      @ForAll @IntRange(min = 1, max = 70) int dimension,
      @ForAll @IntRange(min = 1, max = 150) int rowCount,
      @ForAll @IntRange(min = 1, max = 12) int k,
      @ForAll long seed) {
    Random random = new Random(seed);
    Supplier<float[]> vectors = () -> distribution.draw(random, dimension);
    List<float[]> rows = new ArrayList<>();
    while (rows.size() < rowCount) {
      rows.add(
          rows.size() > 0 && random.nextInt(4) == 0
              ? rows.get(random.nextInt(1 + rows.size() / 8))
              : vectors.get());
    }
    List<float[]> queries =
        Stream.generate(vectors).limit(1 + random.nextInt(2 * Kernel.TILE)).toList();

    assertAsBruteForce(
        metric,
        kernelOf(kernelKind),
        queries,
        rows,
        k,
        1 + random.nextInt(rowCount),
        chunk -> chunk);
  }

  /**
   * The bound is tightest, and so rounding matters most, where the rows lie in the span of the
   * axes, or their remainders are parallel or opposite. The centre may be anywhere.
   */
  @Property(seed = "1", tries = 1500)
  void sketchesRuleOutNoNeighbour(
      @ForAll Metric metric,
      @ForAll Distribution distribution,
      @ForAll @IntRange(max = 2) int kernelKind,
      @ForAll @IntRange(min = 1, max = 12) int axisCount,
      @ForAll @IntRange(max = 2) int otherDirections,
      @ForAll boolean centred,
      @ForAll long seed) {
    Random random = new Random(seed);
    int dimension = 96 + random.nextInt(40);
    boolean smallRemainders = random.nextBoolean();
    Kernel kernel = kernelOf(kernelKind);
    List<float[]> basis =
        AxesFit.orthonormal(
            Stream.generate(() -> Distribution.UNIT.draw(random, dimension))
                .limit(axisCount + otherDirections)
                .toList());
    Supplier<float[]> vectors =
        () -> {
          float[] weights = distribution.draw(random, basis.size());
          for (int axis = axisCount; smallRemainders && axis < weights.length; axis++) {
            weights[axis] *= 0.2f;
          }
          float[] vector = new float[dimension];
          for (int d = 0; d < dimension; d++) {
            for (int axis = 0; axis < weights.length; axis++) {
              vector[d] += weights[axis] * basis.get(axis)[d];
            }
          }
          return vector;
        };
    float[] centre =
        centred && metric == Metric.L2 && distribution != Distribution.OVERFLOWING
            ? vectors.get()
            : new float[dimension];
    PrincipalAxes axes = new PrincipalAxes(basis.subList(0, axisCount), centre, metric, kernel);

    assertAsBruteForce(
        metric,
        kernel,
        Stream.generate(vectors).limit(7).toList(),
        Stream.generate(vectors).limit(80).toList(),
        3,
        30,
        chunk -> axes.sketch(chunk, kernel));
  }

  @ParameterizedTest
  @EnumSource(Metric.class)
  void axesAreFittedOnlyWhereFewDirectionsMatter(Metric metric) {
    Random random = new Random(1);
    Kernel kernel = Kernels.best();
    Supplier<float[]> isotropic = () -> Distribution.UNIT.draw(random, 128);
    Supplier<float[]> decaying =
        () -> {
          float[] vector = isotropic.get();
          for (int d = 0; d < vector.length; d++) {
            vector[d] /= 1 + (d * 37 % 128);
          }
          return vector;
        };

    assertThat(AxesFit.of(Stream.generate(isotropic).limit(2000).toList(), metric, kernel))
        .isEmpty();
    PrincipalAxes axes =
        AxesFit.of(Stream.generate(decaying).limit(2000).toList(), metric, kernel).orElseThrow();

    for (Supplier<float[]> vectors : List.of(decaying, isotropic)) {
      BlockSearch search =
          assertAsBruteForce(
              metric,
              kernel,
              Stream.generate(vectors).limit(300).toList(),
              Stream.generate(vectors).limit(5000).toList(),
              5,
              0,
              chunk -> axes.sketch(chunk, kernel));
      assertThat(search.sketchesPay()).isEqualTo(vectors == decaying);
    }
  }

  /** Each row is nearer than all before it, so every pair is a candidate at first. */
  @ParameterizedTest
  @ValueSource(ints = {3, 400})
  void moreCandidatesThanTheBufferHoldsLoseNoNeighbour(int k) {
    assertAsBruteForce(
        Metric.L2,
        Kernels.best(),
        IntStream.range(0, 1500).mapToObj(query -> new float[] {0, query % 50}).toList(),
        IntStream.range(0, 700).mapToObj(row -> new float[] {700 - row, 0}).toList(),
        k,
        0,
        chunk -> chunk);
  }

  @Test
  void equalRowsAreScoredOnce() {
    long[] distances = {0};
    NearestK nearest = new NearestK(1, Limit.nearest(3));
    QueryBlock query = QueryBlock.of(List.of(new float[] {1, 2}));
    BlockSearch search =
        new BlockSearch(
            query,
            Ranking.of(Metric.L2),
            nearest,
            new SearchContext(
                Kernels.best(), (counter, amount) -> distances[0] += amount, () -> {}));
    RowPacker packer =
        new RowPacker(
            Metric.L2,
            Kernels.best(),
            0,
            chunk -> search.visit(chunk, query.present(), rowId -> rowId != 1));

    LongStream.range(0, 1_000_000).forEach(i -> packer.accept(999_999 - i, new float[] {3, 4}));
    packer.flush();
    search.rankCandidates();

    Neighbours found = nearest.finish();
    assertThat(IntStream.range(0, 3).mapToLong(rank -> found.rowId(0, rank)))
        .containsExactly(0L, 2L, 3L);
    assertThat(distances[0]).isLessThan(100);
  }

  private static Kernel kernelOf(int kind) {
    return kind == 0 ? Kernels.plain() : new SimdKernel(kind == 1);
  }

  private static BlockSearch assertAsBruteForce(
      Metric metric,
      Kernel kernel,
      List<float[]> vectors,
      List<float[]> rows,
      int k,
      int chunkRows,
      UnaryOperator<PackedRows> form) {
    QueryBlock queries = QueryBlock.of(vectors);
    LongPredicate qualifies = rowId -> rowId % 7 != 3;
    NearestK nearest = new NearestK(queries.size(), Limit.nearest(k));
    BlockSearch search =
        new BlockSearch(
            queries,
            Ranking.of(metric),
            nearest,
            new SearchContext(kernel, (counter, amount) -> {}, () -> {}));
    RowPacker packer =
        new RowPacker(
            metric,
            kernel,
            chunkRows,
            chunk -> search.visit(form.apply(chunk), queries.present(), qualifies));
    IntStream.range(0, rows.size()).forEach(row -> packer.accept(row, rows.get(row)));
    packer.flush();
    search.rankCandidates();
    Neighbours found = nearest.finish();

    Comparator<Float> bestFirst =
        metric == Metric.L2 ? Comparator.naturalOrder() : Comparator.reverseOrder();
    for (int query : queries.present()) {
      List<Integer> ranks = IntStream.range(0, found.count(query)).boxed().toList();
      assertThat(ranks.stream().map(rank -> found.rowId(query, rank)))
          .doesNotHaveDuplicates()
          .allMatch(qualifies::test);
      assertThat(ranks.stream().map(rank -> metric.scoreOf(found.key(query, rank)) + 0f).toList())
          .isEqualTo(
              IntStream.range(0, rows.size())
                  .filter(qualifies::test)
                  .mapToObj(row -> metric.score(vectors.get(query), rows.get(row)))
                  .filter(Objects::nonNull)
                  .map(score -> score + 0f)
                  .sorted(bestFirst)
                  .limit(k)
                  .toList());
    }
    return search;
  }

  @ParameterizedTest
  @CsvSource({"L2,5", "COSINE,0.6", "DOT,18"})
  void scoresAKnownPair(Metric metric, float score) {
    assertThat(metric.score(new float[] {0, 0, 0, 3, 4}, new float[] {0, 0, 0, 6, 0}))
        .isEqualTo(score);
  }
}
