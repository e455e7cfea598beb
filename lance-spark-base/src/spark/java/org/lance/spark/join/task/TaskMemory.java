package org.lance.spark.join.task;

import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryManager;
import org.apache.spark.memory.MemoryMode;
import org.lance.spark.config.SparkSettings;
import org.lance.spark.core.knn.plan.MemoryBudget;

/**
 * Registers a join's buffers with Spark's memory manager. They cannot spill, so it asks for little.
 */
final class TaskMemory extends MemoryConsumer {
  /** A task that is granted less still has to make progress. */
  private static final long MIN_BUFFER_BYTES = 1L << 20;

  /** Spark's sorter fails without a page, and needs an array beside it. */
  private static final int SPARE_PAGES = 2;

  private final TaskContext task;

  TaskMemory(TaskContext task) {
    super(task.taskMemoryManager(), MemoryMode.ON_HEAP);
    this.task = task;
  }

  /**
   * Reserves some buffers, and returns the size of each. Half of what remains of the task's share
   * is left to other operators.
   */
  long reserveBuffers(int count) {
    long wanted =
        Math.min(MemoryBudget.MAX_TASK_BYTES, remaining() / 2 / MemoryBudget.TASK_BUFFERS);
    return Math.max(MIN_BUFFER_BYTES, acquireMemory(count * wanted) / count);
  }

  /** Reserves all of some bytes, or none. */
  boolean tryReserve(long bytes) {
    if (bytes + SPARE_PAGES * taskMemoryManager.pageSizeBytes() > remaining()) {
      return false;
    }
    long granted = acquireMemory(bytes);
    if (granted < bytes) {
      freeMemory(granted);
    }
    return granted == bytes;
  }

  synchronized void release() {
    task.taskMetrics().incPeakExecutionMemory(getUsed());
    freeMemory(getUsed());
  }

  @Override
  public long spill(long size, MemoryConsumer trigger) {
    return 0;
  }

  /**
   * Returns the unreserved part of the task's share. Spark evicts cached data only down to the
   * storage fraction.
   */
  private long remaining() {
    SparkEnv env = SparkEnv.get();
    MemoryManager manager = env.memoryManager();
    long total = manager.maxOnHeapStorageMemory() + manager.onHeapExecutionMemoryUsed();
    double storageFraction = env.conf().getDouble("spark.memory.storageFraction", 0.5);
    long cached = Math.min(manager.onHeapStorageMemoryUsed(), (long) (total * storageFraction));
    return Math.max(0, (total - cached) / SparkSettings.taskSlots() - getUsed());
  }
}
