package org.lance.spark.tools.bench;

import java.io.ObjectInputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Runs contests in a JVM of its own. It is compiled for Spark 4 but runs on 3.5 too, with any
 * connector, so it uses only what all of those have.
 */
public final class SqlTimer {
  record Programme(List<String> setUp, List<Contest> contests) implements Serializable {}

  private final SparkSession spark = SparkSession.builder().getOrCreate();
  private final AtomicLong shuffled = new AtomicLong();

  private SqlTimer() {
    spark
        .sparkContext()
        .addSparkListener(
            new SparkListener() {
              @Override
              public void onTaskEnd(SparkListenerTaskEnd task) {
                shuffled.addAndGet(task.taskMetrics().shuffleWriteMetrics().bytesWritten());
              }
            });
  }

  /** Prints the seconds and the shuffled bytes of each contender. */
  public static void main(String[] arguments) throws Exception {
    Programme programme;
    try (ObjectInputStream in =
        new ObjectInputStream(Files.newInputStream(Path.of(arguments[0])))) {
      programme = (Programme) in.readObject();
    }
    SqlTimer timer = new SqlTimer();
    programme.setUp().forEach(timer::run);
    List<String> numbers = new ArrayList<>();
    for (Contest contest : programme.contests()) {
      timer
          .hold(contest)
          .forEach(score -> numbers.add(score.seconds() + " " + score.shuffledBytes()));
    }
    timer.spark.stop();
    System.out.println(String.join(" ", numbers));
    System.exit(0);
  }

  private List<Contest.Score> hold(Contest contest) {
    Set<List<Row>> results = new HashSet<>();
    long[] bytes = new long[contest.contenders().size()];
    double[] seconds =
        Report.medians(
            contest.runs(),
            bytes.length,
            i -> {
              List<String> statements = contest.contenders().get(i);
              statements.subList(0, statements.size() - 1).forEach(this::run);
              long before = shuffledBytes();
              double taken =
                  Report.seconds(() -> results.add(run(statements.get(statements.size() - 1))));
              bytes[i] = shuffledBytes() - before;
              return taken;
            });
    if (results.size() > 1) {
      throw new IllegalStateException(contest + " gave different rows: " + results);
    }
    return IntStream.range(0, bytes.length)
        .mapToObj(i -> new Contest.Score(seconds[i], bytes[i]))
        .toList();
  }

  private List<Row> run(String statement) {
    return spark.sql(statement).collectAsList();
  }

  private long shuffledBytes() {
    try {
      spark.sparkContext().listenerBus().waitUntilEmpty();
    } catch (TimeoutException e) {
      throw new IllegalStateException(e);
    }
    return shuffled.get();
  }
}
