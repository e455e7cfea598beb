package org.lance.spark.core.store.table;

import java.util.Arrays;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Frees a task's native memory only when no other thread can be reading it. Spark feeds a script, a
 * pipe or a Python worker from a thread of its own, and ends the task without waiting for it.
 */
public final class DeferredRelease implements AutoCloseable {
  private static final Executor SHORTLY =
      CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS);

  /** The native methods in which a thread waits, for a lock or for room in a pipe. */
  private static final Pattern WAITING = Pattern.compile("(park|wait|write).*");

  /** The code that reads Lance's memory. The rows that it hands to other code are copies. */
  private static final Pattern READING =
      Pattern.compile("org\\.(lance|apache\\.spark\\.sql\\.catalyst)\\..*");

  private final Runnable release;

  /** The thread that may be reading, until {@link #close}. */
  private volatile @Nullable Thread reader;

  private boolean closed;

  public DeferredRelease(Runnable release) {
    this.release = release;
  }

  /**
   * Notes that the current thread is about to read.
   *
   * @throws CancellationException if the task has ended
   */
  public void enter() {
    if (reader != Thread.currentThread()) {
      takeOver();
    }
  }

  /** Notes that there are no more rows to read. */
  public void leave() {
    reader = null;
  }

  @Override
  public synchronized void close() {
    Thread last = reader;
    reader = null;
    if (!closed) {
      closed = true;
      if (last == null || last == Thread.currentThread()) {
        release.run();
      } else {
        releaseAfter(last);
      }
    }
  }

  private synchronized void takeOver() {
    if (closed) {
      throw new CancellationException("The task that was reading this Lance table has ended");
    }
    reader = Thread.currentThread();
  }

  private void releaseAfter(Thread thread) {
    if (hasLeft(thread)) {
      release.run();
    } else {
      SHORTLY.execute(() -> releaseAfter(thread));
    }
  }

  /**
   * Whether the thread has ended, or waits elsewhere and must {@link #enter} to read again. It may
   * never end: under a LIMIT, Spark leaves a script's feeder waiting for ever.
   */
  private static boolean hasLeft(Thread thread) {
    StackTraceElement[] stack = thread.getStackTrace();
    if (stack.length == 0) {
      return !thread.isAlive();
    }
    return stack[0].isNativeMethod()
        && WAITING.matcher(stack[0].getMethodName()).matches()
        && Arrays.stream(stack).noneMatch(call -> READING.matcher(call.getClassName()).matches());
  }
}
