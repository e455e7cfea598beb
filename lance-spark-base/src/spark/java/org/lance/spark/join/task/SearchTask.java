package org.lance.spark.join.task;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.lance.spark.core.knn.plan.MemoryBudget;
import org.lance.spark.core.knn.score.Counters;
import org.lance.spark.core.knn.score.Kernels;
import org.lance.spark.core.knn.score.SearchContext;
import org.lance.spark.core.store.table.DeferredRelease;
import org.lance.spark.core.store.vector.NearestPlan;
import org.lance.spark.core.store.vector.StoredVectorTable;

/** The right table and the memory of one task. Both are released when the task ends. */
public final class SearchTask {
  private final SearchContext context;
  private final TaskMemory memory;
  private final StoredVectorTable table;
  private final List<Runnable> closers = new ArrayList<>();
  private final DeferredRelease release;

  public SearchTask(NearestPlan plan, Counters counters) {
    PlainKernelWarning.logOnce();
    TaskContext task = TaskContext.get();
    this.context = new SearchContext(Kernels.best(), counters, task::killTaskIfInterrupted);
    this.memory = new TaskMemory(task);
    this.table = new StoredVectorTable(plan, context);
    this.release =
        new DeferredRelease(
            () -> {
              try (StoredVectorTable open = table) {
                closers.forEach(Runnable::run);
              }
            });
    task.addTaskCompletionListener(
        (TaskCompletionListener)
            ended -> {
              memory.release();
              release.close();
            });
    release.enter();
  }

  public SearchContext context() {
    return context;
  }

  public StoredVectorTable table() {
    return table;
  }

  /** Reserves the buffers of a search of the whole right side. */
  public MemoryBudget reserveBudget(long configuredCacheBytes) {
    return new MemoryBudget(
        MemoryBudget.cacheBytes(configuredCacheBytes, Runtime.getRuntime().maxMemory()),
        memory.reserveBuffers(MemoryBudget.TASK_BUFFERS));
  }

  /** Reserves one buffer, and returns its size. */
  public long reserveBuffer() {
    return memory.reserveBuffers(1);
  }

  public boolean tryReserve(long bytes) {
    return memory.tryReserve(bytes);
  }

  /** Registers something that holds Lance's memory. */
  public void closeAtEnd(Runnable closer) {
    closers.add(closer);
  }

  /** Notes that the current thread is about to read; see {@link DeferredRelease}. */
  public void enter() {
    release.enter();
  }

  /** Notes that there are no more rows, so that the operators above can have the memory. */
  public void leave() {
    memory.release();
    release.leave();
  }
}
