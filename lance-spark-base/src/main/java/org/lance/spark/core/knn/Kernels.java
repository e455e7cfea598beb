package org.lance.spark.core.knn;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Chooses the JVM's kernel, once. */
public final class Kernels {
  private static final Logger LOG = LoggerFactory.getLogger(Kernels.class);
  private static final boolean SIMD = simdWorks();

  private Kernels() {}

  public static Kernel best() {
    return SIMD ? new SimdKernel() : plain();
  }

  public static Kernel plain() {
    return new PlainKernel();
  }

  public static boolean isSimd() {
    return SIMD;
  }

  private static boolean simdWorks() {
    if (ModuleLayer.boot().findModule("jdk.incubator.vector").isEmpty()) {
      LOG.warn(
          "The nearest-neighbour join is using its slower, plain kernel. For the SIMD one, add"
              + " --add-modules=jdk.incubator.vector to spark.executor.extraJavaOptions and"
              + " spark.driver.extraJavaOptions.");
      return false;
    }
    // Without the optimising compiler or FMA hardware, the vector API is emulated, very slowly.
    HotSpotDiagnosticMXBean vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    boolean compiled =
        vm != null
            && vm.getVMOption("UseFMA").getValue().equals("true")
            && vm.getVMOption("TieredStopAtLevel").getValue().equals("4");
    if (!compiled) {
      LOG.warn(
          "The nearest-neighbour join is using its slower, plain kernel: the SIMD one needs a"
              + " processor with FMA, and a JVM without -XX:TieredStopAtLevel.");
    }
    return compiled;
  }
}
