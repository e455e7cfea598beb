package org.lance.spark.catalyst;

import java.io.Serializable;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;

/**
 * An object held as Java-serialized bytes, to travel as an RDD's element or as a writer's commit
 * message. Spark sends both with the job's configured serializer, and Kryo can handle neither
 * records nor the JDK's immutable collections.
 */
public final class SerializedValue implements WriterCommitMessage {
  private static final long serialVersionUID = 1;

  private final byte[] bytes;
  private transient @Nullable Object shared;

  public SerializedValue(Serializable content) {
    this.bytes = Utils.serialize(content);
  }

  public <T> T deserialize(Class<T> type) {
    return type.cast(Utils.deserialize(bytes, SerializedValue.class.getClassLoader()));
  }

  /** Like {@link #deserialize}, but every caller gets one instance, which none may change. */
  public synchronized <T> T shared(Class<T> type) {
    if (shared == null) {
      shared = deserialize(type);
    }
    return type.cast(shared);
  }
}
