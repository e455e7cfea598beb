package org.lance.spark.core.store.table;

import org.jspecify.annotations.Nullable;

/**
 * A failure of Lance or of the store under it. Code that reacts to a failure catches one of the
 * subclasses, and never looks at the message; {@link Failures} chooses the subclass.
 */
public sealed class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public StoreException(String message) {
    super(message);
  }

  public StoreException(String message, @Nullable Exception cause) {
    super(message, cause);
  }

  /** There is no such table, version, tag, branch or fragment. */
  public static final class NotFound extends StoreException {
    private static final long serialVersionUID = 1;

    public NotFound(String message) {
      super(message);
    }

    NotFound(String message, Exception cause) {
      super(message, cause);
    }
  }

  /** The table or tag to be created exists already. */
  public static final class AlreadyExists extends StoreException {
    private static final long serialVersionUID = 1;

    public AlreadyExists(String message, @Nullable Exception cause) {
      super(message, cause);
    }
  }

  /** Another writer has changed the same things first. This commit has not landed. */
  public static final class Conflict extends StoreException {
    private static final long serialVersionUID = 1;

    private final boolean retryable;

    Conflict(String message, boolean retryable, @Nullable Exception cause) {
      super(message, cause);
      this.retryable = retryable;
    }

    /**
     * Creates a conflict that is not retried. {@code whatItDid} follows "Another writer has" in the
     * message.
     */
    public static Conflict of(TableLocation table, String whatItDid) {
      return new Conflict(
          "Another writer has "
              + whatItDid
              + " since this statement read the Lance table at "
              + table
              + ". No row was changed; run the statement again.",
          false,
          null);
    }

    /** Whether the commit may succeed if it is planned again on the latest version. */
    public boolean isRetryable() {
      return retryable;
    }
  }

  /**
   * The version number that a commit tried to write already exists. Another writer created it, or
   * this same commit did, if the store's client sent the request twice.
   */
  public static final class VersionTaken extends StoreException {
    private static final long serialVersionUID = 1;

    VersionTaken(String message, Exception cause) {
      super(message, cause);
    }
  }

  /** A commit may or may not have landed, so it must be neither repeated nor cleaned up. */
  public static final class CommitStateUnknown extends StoreException {
    private static final long serialVersionUID = 1;

    public CommitStateUnknown(StoreException cause) {
      super(
          "This statement may or may not have changed the table, and its files are kept. Look at"
              + " SHOW VERSIONS before you run it again. "
              + cause.getMessage(),
          cause);
    }
  }

  /** A file of the table is missing, truncated or corrupt. */
  public static final class Damaged extends StoreException {
    private static final long serialVersionUID = 1;

    public Damaged(String message, @Nullable Exception cause) {
      super(message, cause);
    }
  }

  /** A request to the store failed, although the store may still have carried it out. */
  public static final class RequestFailed extends StoreException {
    private static final long serialVersionUID = 1;

    RequestFailed(String message, Exception cause) {
      super(message, cause);
    }
  }
}
