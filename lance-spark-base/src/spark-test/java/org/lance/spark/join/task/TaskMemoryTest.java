package org.lance.spark.join.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.VoidFunction;
import org.apache.spark.memory.MemoryManager;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.storage.RDDBlockId;
import org.junit.jupiter.api.Test;
import org.lance.spark.config.SparkSettings;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.testing.EverySpark;
import org.lance.spark.testing.SparkSuite;

class TaskMemoryTest extends SparkSuite {
  private static final String CORES = "spark.executor.cores";

  /** Spark's operators fail unless they get a page, and cached data may halve a task's share. */
  @EverySpark
  @Test
  void otherOperatorsKeepSomeOfTheShareThatCachedDataLeaves() {
    SparkEnv env = SparkEnv.get();
    MemoryManager manager = env.memoryManager();
    long cached = manager.maxOnHeapStorageMemory() / 2;
    env.conf().set(CORES, "16");
    try {
      long share = SparkSettings.taskMemory(spark);
      assertThat(heldAfter(memory -> memory.tryReserve(share))).isEqualTo(share);
      assertThat(manager.acquireStorageMemory(new RDDBlockId(-1, 0), cached, MemoryMode.ON_HEAP))
          .isTrue();
      try {
        assertThat(heldAfter(memory -> memory.reserveBuffers(MemoryBudget.TASK_BUFFERS)))
            .isBetween(share / 3, share * 51 / 100);
        assertThat(heldAfter(memory -> memory.tryReserve(share))).isZero();
        assertThat(
                heldAfter(
                    memory -> {
                      memory.tryReserve(share * 3 / 4);
                      memory.reserveBuffers(1);
                    }))
            .isBetween(share * 3 / 4, share * 7 / 8);
      } finally {
        manager.releaseStorageMemory(cached, MemoryMode.ON_HEAP);
      }
    } finally {
      env.conf().remove(CORES);
    }
  }

  private long heldAfter(VoidFunction<TaskMemory> reservations) {
    return JavaSparkContext.fromSparkContext(spark.sparkContext())
        .parallelize(List.of(0), 1)
        .map(
            row -> {
              TaskMemory memory = new TaskMemory(TaskContext.get());
              reservations.call(memory);
              long held = memory.getUsed();
              memory.release();
              return held;
            })
        .first();
  }
}
