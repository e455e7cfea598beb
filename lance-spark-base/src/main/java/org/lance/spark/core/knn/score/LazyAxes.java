package org.lance.spark.core.knn.score;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * A table's {@link PrincipalAxes}, which the tasks of a JVM share. They are fitted once searching
 * without them has cost about as much as the fit, so a short job never pays for it.
 */
public final class LazyAxes {
  private static final long PAIRS_BEFORE_FIT = 5_000_000;

  private final AtomicLong pairs = new AtomicLong();
  private final AtomicBoolean claimed = new AtomicBoolean();
  private volatile Optional<PrincipalAxes> axes = Optional.empty();

  /**
   * Returns the axes for a search that would otherwise score so many pairs in full. It does not
   * wait for another task's fit.
   */
  public Optional<PrincipalAxes> toSave(long more, Supplier<Optional<PrincipalAxes>> fit) {
    if (!claimed.get() && pairs.addAndGet(more) >= PAIRS_BEFORE_FIT && !claimed.getAndSet(true)) {
      try {
        axes = fit.get();
      } catch (RuntimeException e) {
        claimed.set(false);
        throw e;
      }
    }
    return axes;
  }
}
