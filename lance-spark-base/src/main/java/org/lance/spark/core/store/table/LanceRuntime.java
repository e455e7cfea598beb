package org.lance.spark.core.store.table;

import com.sun.jna.Function;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.memory.util.MemoryUtil;
import org.slf4j.LoggerFactory;

/**
 * Initializes lance-core, and owns its Arrow allocator. Call {@link #allocator} before touching any
 * lance-core class, so that the JVM is prepared when the native library loads.
 */
public final class LanceRuntime {
  private static final Set<List<String>> PLATFORMS =
      Set.of(
          List.of("Linux", "amd64"), List.of("Linux", "aarch64"), List.of("Mac OS X", "aarch64"));
  private static final BufferAllocator ALLOCATOR = new RootAllocator();

  private static final Optional<String> PLATFORM_PROBLEM =
      platformProblem(System.getProperty("os.name"), System.getProperty("os.arch"))
          .or(LanceRuntime::arrowProblem);

  static {
    if (PLATFORM_PROBLEM.isEmpty()) {
      DispatcherThread.prepare();
      setUnlessSet("LANCE_LOG", "off");
      // A text index is written through a queue. Its two ends share a pool that may have only one
      // thread, so they wait for each other for ever if the queue fills.
      setUnlessSet("LANCE_FTS_WRITE_QUEUE_SIZE", Integer.toString(1 << 17));
    }
  }

  private LanceRuntime() {}

  public static BufferAllocator allocator() {
    // Thrown here and not from the static initializer, whose message only the first caller sees.
    if (PLATFORM_PROBLEM.isPresent()) {
      throw new UnsupportedOperationException(PLATFORM_PROBLEM.get());
    }
    return ALLOCATOR;
  }

  static Optional<String> platformProblem(String system, String processor) {
    return PLATFORMS.contains(List.of(system, processor))
        ? Optional.empty()
        : Optional.of(
            "Lance runs on Linux (x86-64 or aarch64) and on macOS with an aarch64 JVM, but not on "
                + system
                + " ("
                + processor
                + ").");
  }

  /**
   * Arrow 12 looks for a constructor that Java 21 has changed, and needs it for every native call.
   */
  private static Optional<String> arrowProblem() {
    try {
      MemoryUtil.directBuffer(0, 0);
      return Optional.empty();
    } catch (UnsupportedOperationException e) {
      return Optional.of(
          "The Arrow library of Spark 3.5 does not work on Java "
              + Runtime.version().feature()
              + ", so run the driver and the executors on Java 17, or use Spark 4.");
    }
  }

  /** Sets a variable that the native library reads as it loads. Java has no call for this. */
  private static void setUnlessSet(String variable, String value) {
    try {
      int overwrite = 0;
      Function.getFunction("c", "setenv").invokeInt(new Object[] {variable, value, overwrite});
    } catch (LinkageError e) {
      LoggerFactory.getLogger(LanceRuntime.class).debug("Cannot set {}", variable, e);
    }
  }
}
