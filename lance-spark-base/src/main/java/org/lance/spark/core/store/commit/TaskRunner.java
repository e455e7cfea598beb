package org.lance.spark.core.store.commit;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableRef;

/** Runs work in parallel on the engine's executors. */
public interface TaskRunner {
  /** Work that is sent to another machine. */
  interface Task<T extends Serializable> extends Serializable {
    T run();
  }

  int parallelism();

  /** Returns a task that gives a large value, which then goes to each machine only once. */
  <T extends Serializable> Task<T> share(Class<T> type, T value);

  /** Runs the tasks as one job, and returns their results in order. */
  <T extends Serializable> List<T> run(String description, Class<T> result, List<Task<T>> tasks);

  /** Work on some of a version's fragments. */
  interface Work<I, T extends Serializable> extends Serializable {
    T on(Snapshot table, List<I> items);
  }

  /** Divides work among tasks, and returns each one's result. Little work is done right here. */
  default <I extends Serializable, T extends Serializable> List<T> spread(
      String description,
      Class<T> result,
      Snapshot table,
      List<I> items,
      boolean isLittle,
      Work<I, T> work) {
    if (isLittle) {
      return List.of(work.on(table, items));
    }
    TableRef version = table.ref();
    int count = Math.min(items.size(), parallelism());
    List<Task<T>> tasks = new ArrayList<>();
    for (long i = 0; i < count; i++) {
      List<I> some =
          List.copyOf(
              items.subList(
                  (int) (i * items.size() / count), (int) ((i + 1) * items.size() / count)));
      tasks.add(() -> version.read(opened -> work.on(opened, some)));
    }
    return run(description + " " + table.location(), result, tasks);
  }
}
