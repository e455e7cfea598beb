package org.lance.spark.core.knn;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * The kernel on the vector API. A panel is two SIMD vectors wide, so each dimension costs two
 * loads, six broadcasts and twelve fused multiply-adds. The sums are named one by one because only
 * local variables stay in registers.
 */
final class SimdKernel implements Kernel {
  private static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_PREFERRED;
  private static final int LANES = SPECIES.length();
  private static final int PANEL = 2 * LANES;

  @Override
  public int panelRows(int rows) {
    return PANEL;
  }

  @Override
  public void estimate(float[][] queries, PackedRows rows, float[][] estimates) {
    for (int first = 0; first < rows.count; first += PANEL) {
      dotPanel(queries, rows, first, estimates);
    }
    for (float[] sums : estimates) {
      for (int r = 0; r < rows.count; r += LANES) {
        FloatVector.fromArray(SPECIES, sums, r)
            .fma(
                FloatVector.fromArray(SPECIES, rows.scale, r),
                FloatVector.fromArray(SPECIES, rows.bias, r))
            .intoArray(sums, r);
      }
    }
  }

  private static void dotPanel(float[][] queries, PackedRows rows, int first, float[][] dots) {
    float[] panels = rows.panels;
    int start = first * rows.dimension;
    float[] q0 = queries[0];
    float[] q1 = queries[1];
    float[] q2 = queries[2];
    float[] q3 = queries[3];
    float[] q4 = queries[4];
    float[] q5 = queries[5];
    FloatVector low0 = FloatVector.zero(SPECIES);
    FloatVector low1 = low0;
    FloatVector low2 = low0;
    FloatVector low3 = low0;
    FloatVector low4 = low0;
    FloatVector low5 = low0;
    FloatVector high0 = low0;
    FloatVector high1 = low0;
    FloatVector high2 = low0;
    FloatVector high3 = low0;
    FloatVector high4 = low0;
    FloatVector high5 = low0;
    for (int d = 0; d < q0.length; d++) {
      FloatVector low = FloatVector.fromArray(SPECIES, panels, start + d * PANEL);
      FloatVector high = FloatVector.fromArray(SPECIES, panels, start + d * PANEL + LANES);
      FloatVector q = FloatVector.broadcast(SPECIES, q0[d]);
      low0 = low.fma(q, low0);
      high0 = high.fma(q, high0);
      q = FloatVector.broadcast(SPECIES, q1[d]);
      low1 = low.fma(q, low1);
      high1 = high.fma(q, high1);
      q = FloatVector.broadcast(SPECIES, q2[d]);
      low2 = low.fma(q, low2);
      high2 = high.fma(q, high2);
      q = FloatVector.broadcast(SPECIES, q3[d]);
      low3 = low.fma(q, low3);
      high3 = high.fma(q, high3);
      q = FloatVector.broadcast(SPECIES, q4[d]);
      low4 = low.fma(q, low4);
      high4 = high.fma(q, high4);
      q = FloatVector.broadcast(SPECIES, q5[d]);
      low5 = low.fma(q, low5);
      high5 = high.fma(q, high5);
    }
    low0.intoArray(dots[0], first);
    high0.intoArray(dots[0], first + LANES);
    low1.intoArray(dots[1], first);
    high1.intoArray(dots[1], first + LANES);
    low2.intoArray(dots[2], first);
    high2.intoArray(dots[2], first + LANES);
    low3.intoArray(dots[3], first);
    high3.intoArray(dots[3], first + LANES);
    low4.intoArray(dots[4], first);
    high4.intoArray(dots[4], first + LANES);
    low5.intoArray(dots[5], first);
    high5.intoArray(dots[5], first + LANES);
  }

  @Override
  public int nextAtMost(float[] values, int from, int to, float limit) {
    int index = from;
    while (index + LANES <= to
        && !FloatVector.fromArray(SPECIES, values, index)
            .compare(VectorOperators.LE, limit)
            .anyTrue()) {
      index += LANES;
    }
    return Kernel.super.nextAtMost(values, index, to, limit);
  }
}
