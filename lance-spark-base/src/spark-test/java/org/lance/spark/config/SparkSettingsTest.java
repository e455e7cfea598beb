package org.lance.spark.config;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.spark.SparkConf;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.spark.testing.EverySpark;

class SparkSettingsTest {
  @EverySpark
  @ParameterizedTest
  @CsvSource({
    "local, , 1, 1",
    "'local[8,2]', 3, 2, 4",
    "spark://master:7077, , 1, 64",
    "spark://master:7077, 6, 2, 3",
    "yarn, , 1, 1",
    "k8s://master, , 1, 1"
  })
  void anExecutorsTasksFollowTheMasterAndTheSettings(
      String master, @Nullable String executorCores, String taskCpus, int slots) {
    SparkConf conf = new SparkConf(false).setMaster(master).set("spark.task.cpus", taskCpus);
    if (executorCores != null) {
      conf.set("spark.executor.cores", executorCores);
    }
    assertThat(SparkSettings.taskSlots(conf, 64)).isEqualTo(slots);
  }
}
