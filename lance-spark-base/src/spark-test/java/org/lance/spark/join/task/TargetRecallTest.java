package org.lance.spark.join.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.spark.core.knn.score.Counter;
import org.lance.spark.knn.KNearestJoin;
import org.lance.spark.knn.LanceKnn;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.Results;
import org.lance.spark.testing.SparkSuite;
import org.lance.spark.testing.Vectors;

class TargetRecallTest extends SparkSuite {
  private static final int K = 10;
  private static final Vectors DOCS = Vectors.clustered(6000, 16, 1);
  private static final Vectors QUERIES = Vectors.clustered(1200, 16, 2);

  @BeforeEach
  void makeTable() throws Exception {
    DOCS.frame(spark)
        .selectExpr("id", "v", "id % 4 AS part", "v[0] AS x")
        .writeTo("docs")
        .tableProperty("v.arrow.fixed-size-list.size", "16")
        .create();
    sql("ALTER TABLE docs CREATE INDEX i USING ivf_flat (v) WITH (num_partitions = 200)");
  }

  private KNearestJoin nearest(Vectors queries, String filter) {
    return LanceKnn.kNearestJoin(
            queries.frame(spark).toDF("qid", "q"), spark.table("docs").where(filter))
        .on("q", "v")
        .k(K);
  }

  private static double recall(Dataset<Row> join, Set<Row> truth) {
    return (double) join.collectAsList().stream().filter(truth::contains).count() / truth.size();
  }

  private static Dataset<Row> pairs(KNearestJoin join) {
    return join.join().select("qid", "id");
  }

  @EverySpark(firstCaseOnly = true)
  @ParameterizedTest
  @CsvSource({"0.9,true,split", "0.99,true,local", "0.95,part = 1,local", "0.95,part = 1,split"})
  void theFewestProbesThatReachTheTargetAreChosenAndShown(
      double target, String filter, String distribution) {
    Set<Row> truth = Set.copyOf(pairs(nearest(QUERIES, filter).exact()).collectAsList());
    set("spark.lance.knn.distribution", distribution);
    Dataset<Row> tuned = pairs(nearest(QUERIES, filter).targetRecall(target));
    assertThat(Results.plan(tuned)).contains("probes: to be measured for a recall of " + target);

    double recall = recall(tuned, truth);

    int probes = (int) Results.counter(tuned, Counter.PROBES_CHOSEN);
    assertThat(recall).isGreaterThan(target - 0.01);
    assertThat(Results.counter(tuned, Counter.RECALL_MEASURED) / 1000.0)
        .isCloseTo(recall, within(0.01));
    assertThat(Results.plan(tuned)).contains("probes: " + probes + " of 200 (recall 0.9");
    assertThat(
            recall(
                pairs(nearest(QUERIES, filter).strategy("batched").nprobes((int) (probes / 1.5))),
                truth))
        .isLessThan(target);
  }

  @Test
  void aRowThatIsExcludedFromItsOwnMatchesAddsNoRecall() {
    Vectors own = new Vectors(DOCS.all().subList(0, 900));
    Supplier<KNearestJoin> join = () -> nearest(own, "true").k(1).excludeSelf("qid", "id");
    Set<Row> truth = Set.copyOf(pairs(join.get().exact()).collectAsList());

    Dataset<Row> tuned = pairs(join.get().targetRecall(0.9));

    assertThat(recall(tuned, truth))
        .isGreaterThan(0.89)
        .isCloseTo(Results.counter(tuned, Counter.RECALL_MEASURED) / 1000.0, within(0.01));
  }

  @Test
  void lancesOwnSearchIsTunedByRunningIt() {
    Vectors few = Vectors.clustered(30, 16, 3);
    set("spark.lance.knn.targetRecall", 0.9);
    Dataset<Row> tuned = pairs(nearest(few, "true").strategy("probe"));

    assertThat(DOCS.recall(tuned.collectAsList(), few, "l2", K, id -> true)).isBetween(0.9, 0.99);
    assertThat(Results.strategiesUsed(tuned)).startsWith("probe");
  }

  @Test
  void probesThatAreSetWinAndAnImpossibleTargetIsRefused() {
    set("spark.lance.knn.targetRecall", 0.99);
    assertThat(Results.plan(nearest(QUERIES, "true").nprobes(2).join()))
        .contains("probes: 2 of 200, ");
    assertThat(nearest(new Vectors(List.of()), "true").join().count()).isZero();
    assertFails(
        () -> nearest(QUERIES, "true").targetRecall(0), "targetRecall must be a number above 0");
    set("spark.lance.knn.targetRecall", 95);
    assertFails(() -> nearest(QUERIES, "true"), "spark.lance.knn.targetRecall must be");
  }

  @ParameterizedTest
  @CsvSource({"batched,local", "batched,split", "probe,local"})
  void theDefaultHoldsUnderAFilterThatExcludesTheQuerysNeighbourhood(
      String strategy, String distribution) {
    set("spark.lance.knn.distribution", distribution);
    float cut = DOCS.all().stream().map(vector -> vector[0]).sorted().toList().get(1500);
    Vectors outside =
        new Vectors(
            QUERIES.all().stream()
                .sorted(Comparator.comparing(vector -> vector[0]))
                .limit(60)
                .toList());

    Dataset<Row> joined =
        pairs(nearest(outside, "x > CAST(" + cut + " AS FLOAT)").strategy(strategy));

    assertThat(
            DOCS.recall(
                joined.collectAsList(), outside, "l2", K, id -> DOCS.all().get(id)[0] > cut))
        .isGreaterThanOrEqualTo(0.95);
    assertThat(Results.strategiesUsed(joined)).containsExactly(strategy);
  }
}
