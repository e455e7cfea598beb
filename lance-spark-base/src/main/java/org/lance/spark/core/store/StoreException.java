package org.lance.spark.core.store;

import java.util.concurrent.Callable;
import java.util.regex.Pattern;

/** A failure inside Lance, with the table and the action that met it. */
public final class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Lance ends its messages with positions in its own Rust source. */
  private static final Pattern SOURCE_POSITION =
      Pattern.compile(",? (location: )?/\\S+\\.rs:\\d+:\\d+");

  StoreException(String message) {
    super(message);
  }

  StoreException(String message, Exception cause) {
    super(message, cause);
  }

  /** Runs a call into Lance. Its native code throws checked exceptions that it does not declare. */
  static <T> T attempt(String action, TableLocation table, Callable<T> call) {
    try {
      return call.call();
    } catch (StoreException e) {
      throw e;
    } catch (Exception e) {
      throw of(action, table, e);
    }
  }

  static StoreException of(String action, TableLocation table, Exception cause) {
    return new StoreException(
        "Cannot "
            + action
            + " the Lance table at "
            + table
            + ": "
            + (causeOf(cause).contains("Offset overflow")
                ? "one batch of a column is over 2 GB. Lower the read option batch_size."
                : causeOf(cause)),
        cause);
  }

  /** Lance has no exception of its own for a commit that another came before. */
  boolean isRetryableConflict() {
    return String.valueOf(getMessage()).contains("Retryable commit conflict");
  }

  static String causeOf(Exception failure) {
    return SOURCE_POSITION.matcher(String.valueOf(failure.getMessage())).replaceAll("");
  }
}
