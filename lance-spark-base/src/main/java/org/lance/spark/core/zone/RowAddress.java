package org.lance.spark.core.zone;

/** A row's place: its fragment's id in the high 32 bits, and its physical offset in the low. */
public final class RowAddress {
  private RowAddress() {}

  public static long firstOf(int fragmentId) {
    return (long) fragmentId << Integer.SIZE;
  }

  public static int fragmentOf(long address) {
    return (int) (address >>> Integer.SIZE);
  }

  public static int offsetOf(long address) {
    return (int) address;
  }
}
