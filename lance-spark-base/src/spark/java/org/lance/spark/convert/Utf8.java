package org.lance.spark.convert;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Tells Spark's strings that are text from those that are just bytes. */
final class Utf8 {
  private Utf8() {}

  static boolean isWellFormed(byte[] bytes) {
    for (byte each : bytes) {
      if (each < 0) {
        return Arrays.equals(
            bytes, new String(bytes, StandardCharsets.UTF_8).getBytes(StandardCharsets.UTF_8));
      }
    }
    return true;
  }
}
