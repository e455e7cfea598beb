package org.lance.spark.core.store.namespace;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.lance.namespace.LanceNamespace;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.LanceRuntime;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;

/**
 * How to reach one catalog. Tasks carry it too, to renew their credentials. The properties may hold
 * secrets, so they are never printed.
 *
 * @param id tells apart the catalogs of two sessions, so that a new one sees no state of an old one
 * @param properties all of the catalog's options, which go to Lance's client
 */
record Connection(UUID id, String catalog, String impl, Map<String, String> properties)
    implements Serializable {
  private static final OpenClients CLIENTS = new OpenClients();

  /** Lance's client does not pass on a Retry-After header, so the waits double: a minute in all. */
  private static final int LONGEST_WAIT_SECONDS = 32;

  Connection {
    properties = Map.copyOf(properties);
  }

  /**
   * Sends a request, and repeats it while the server answers that it is busy.
   *
   * @param action completes the message "Cannot ... the Lance catalog", as in "find a table in"
   */
  <T> T send(String action, Function<LanceNamespace, T> request) {
    BufferAllocator allocator = LanceRuntime.allocator();
    for (int seconds = 1; ; seconds *= 2) {
      try {
        return CLIENTS.use(id, () -> LanceNamespace.connect(impl, properties, allocator), request);
      } catch (Exception e) {
        if (!Failures.isBusyCatalog(e) || seconds > LONGEST_WAIT_SECONDS || !sleep(seconds)) {
          throw failure(action, e);
        }
      }
    }
  }

  Connection with(String property, String value) {
    Map<String, String> changed = new HashMap<>(properties);
    changed.put(property, value);
    return new Connection(UUID.randomUUID(), catalog, impl, changed);
  }

  /** Returns false if the thread is interrupted. */
  private static boolean sleep(int seconds) {
    try {
      TimeUnit.SECONDS.sleep(seconds);
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** A server may quote the request's headers in its answer. */
  private StoreException failure(String action, Exception cause) {
    return new StoreException(
        "Cannot "
            + action
            + " the Lance catalog "
            + catalog
            + ": "
            + Secrets.hide(Failures.messageOf(cause), properties)
            + properties.getOrDefault("storage." + TableLocation.ACCESS_HINT, ""),
        Secrets.unlessQuoted(cause, properties));
  }

  @Override
  public String toString() {
    return catalog;
  }
}
