package org.lance.spark.config;

import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.SparkEnv;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;

/** Spark's own settings that the connector reads. For the connector's, see {@link Settings}. */
public final class SparkSettings {
  /** The local property that holds a job's description in Spark's UI. */
  public static final String JOB_DESCRIPTION = "spark.job.description";

  /** The heap that Spark keeps out of its memory manager. */
  private static final long RESERVED_HEAP = 300L << 20;

  private SparkSettings() {}

  /** Returns the setting through which a user gives an option to a catalog. */
  public static String catalogOption(String catalog, String option) {
    return "spark.sql.catalog." + catalog + "." + option;
  }

  /** Returns an executor's heap size. Call it on the driver. */
  public static long executorBytes(SparkSession spark) {
    String configured = spark.sessionState().conf().getConfString("spark.executor.memory", "");
    return configured.isEmpty() ? executorHeap(spark) : JavaUtils.byteStringAsMb(configured) << 20;
  }

  /** Returns how many tasks this JVM runs at once. Call it in a task. */
  public static int taskSlots() {
    return taskSlots(SparkEnv.get().conf(), Runtime.getRuntime().availableProcessors());
  }

  /** Returns the heap that an executor really has, which in local mode no setting changes. */
  public static long executorHeap(SparkSession spark) {
    return spark.sparkContext().isLocal()
        ? Runtime.getRuntime().maxMemory()
        : (long) spark.sparkContext().executorMemory() << 20;
  }

  /**
   * Returns the execution memory that a task can count on beside the other tasks and cached data.
   */
  public static long taskMemory(SparkSession spark) {
    SparkConf conf = spark.sparkContext().conf();
    double share =
        conf.getDouble("spark.memory.fraction", 0.6)
            * (1 - conf.getDouble("spark.memory.storageFraction", 0.5));
    return (long) ((executorHeap(spark) - RESERVED_HEAP) * share / taskSlots(spark.sparkContext()));
  }

  /** On a standalone cluster an executor takes all its worker's cores, which no setting gives. */
  static int taskSlots(SparkContext spark) {
    int executors = spark.isLocal() ? 0 : spark.getExecutorIds().size();
    if (executors == 0) {
      return taskSlots(spark.conf(), Runtime.getRuntime().availableProcessors());
    }
    int slots =
        spark.maxNumConcurrentTasks(spark.resourceProfileManager().defaultResourceProfile());
    return Math.max(1, (slots + executors - 1) / executors);
  }

  static int taskSlots(SparkConf conf, int machineCores) {
    String master = conf.get("spark.master", "");
    int cores =
        Utils.isLocalMaster(conf)
            ? SparkContext$.MODULE$.numDriverCores(master)
            : conf.getInt(
                "spark.executor.cores",
                master.equals("yarn") || master.startsWith("k8s") ? 1 : machineCores);
    return Math.max(1, cores / conf.getInt("spark.task.cpus", 1));
  }
}
