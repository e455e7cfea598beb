package org.lance.spark.core.store;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import org.apache.arrow.memory.BufferAllocator;
import org.lance.namespace.DirectoryNamespace;
import org.lance.namespace.errors.NamespaceNotFoundException;
import org.lance.namespace.errors.TableNotFoundException;
import org.lance.namespace.model.CreateNamespaceRequest;
import org.lance.namespace.model.DeclareTableRequest;
import org.lance.namespace.model.DescribeNamespaceRequest;
import org.lance.namespace.model.DescribeTableRequest;
import org.lance.namespace.model.DropNamespaceRequest;
import org.lance.namespace.model.DropTableRequest;
import org.lance.namespace.model.ListNamespacesRequest;
import org.lance.namespace.model.ListTablesRequest;

/**
 * A folder of namespaces and tables. Lance keeps a manifest there and hashes folder names, so every
 * call goes through its {@code DirectoryNamespace}.
 */
public final class Directory {
  private static final String STORAGE_PREFIX = "storage.";

  private final DirectoryNamespace namespace;
  private final TableLocation root;

  /** Takes the catalog's options, of which {@code storage.*} go to the object store. */
  public Directory(String rootPath, Map<String, String> options) {
    Map<String, String> storage = new HashMap<>();
    options.forEach(
        (key, value) -> {
          if (key.startsWith(STORAGE_PREFIX)) {
            storage.put(key.substring(STORAGE_PREFIX.length()), value);
          }
        });
    this.root = new TableLocation(rootPath, storage);
    Map<String, String> properties = new HashMap<>(options);
    properties.put("root", root.uri());
    BufferAllocator allocator = LanceRuntime.allocator();
    this.namespace = new DirectoryNamespace();
    call(
        "open",
        () -> {
          namespace.initialize(properties, allocator);
          return namespace;
        });
  }

  /** A table outside the directory, opened with the directory's storage options. */
  public TableLocation locate(String path) {
    return new TableLocation(path, root.options());
  }

  /** The namespace's properties, if it exists. The root, with no name, always does. */
  public Optional<Map<String, String>> describeNamespace(List<String> id) {
    if (id.isEmpty()) {
      return Optional.of(Map.of());
    }
    if (!isStorable(id)) {
      return Optional.empty();
    }
    return call(
        "describe a namespace of",
        () -> {
          try {
            Map<String, String> properties =
                namespace.describeNamespace(new DescribeNamespaceRequest().id(id)).getProperties();
            return Optional.of(properties == null ? Map.of() : properties);
          } catch (NamespaceNotFoundException e) {
            return Optional.empty();
          }
        });
  }

  public Set<String> listNamespaces(List<String> id) {
    return new TreeSet<>(
        call(
            "list the namespaces of",
            () -> namespace.listNamespaces(new ListNamespacesRequest().id(id)).getNamespaces()));
  }

  public void createNamespace(List<String> id, Map<String, String> properties) {
    requireStorable(id);
    call(
        "create a namespace in",
        () ->
            namespace.createNamespace(new CreateNamespaceRequest().id(id).properties(properties)));
  }

  /** The namespace must be empty. */
  public void dropNamespace(List<String> id) {
    call("drop a namespace of", () -> namespace.dropNamespace(new DropNamespaceRequest().id(id)));
  }

  public Set<String> listTables(List<String> id) {
    return new TreeSet<>(
        call(
            "list the tables of",
            () -> namespace.listTables(new ListTablesRequest().id(id)).getTables()));
  }

  /** The place that is reserved for a table. It holds no table until the first commit. */
  public Optional<TableLocation> find(List<String> id) {
    if (!isStorable(id)) {
      return Optional.empty();
    }
    return call(
        "find a table in",
        () -> {
          try {
            return Optional.of(
                locate(namespace.describeTable(new DescribeTableRequest().id(id)).getLocation()));
          } catch (TableNotFoundException | NamespaceNotFoundException e) {
            return Optional.empty();
          }
        });
  }

  /** Reserves a place for a new table. */
  public TableLocation declare(List<String> id) {
    requireStorable(id);
    return locate(
        call(
            "declare a table in",
            () -> namespace.declareTable(new DeclareTableRequest().id(id)).getLocation()));
  }

  /** Forgets a table and deletes its files. */
  public void drop(List<String> id) {
    call("drop a table of", () -> namespace.dropTable(new DropTableRequest().id(id)));
  }

  /** Lance joins the parts of a name with a dollar, and makes a folder's name of the result. */
  private static boolean isStorable(List<String> id) {
    return id.stream()
        .allMatch(
            part ->
                !part.isEmpty()
                    && part.chars()
                        .noneMatch(
                            c ->
                                "$/\\".indexOf(c) >= 0
                                    || Character.isISOControl(c)
                                    || Character.isSurrogate((char) c)));
  }

  private static void requireStorable(List<String> id) {
    if (!isStorable(id)) {
      throw new IllegalArgumentException(
          "A Lance directory cannot hold the name "
              + id
              + ". Choose one without $, slashes, control characters or emoji.");
    }
  }

  private <T> T call(String action, Callable<T> call) {
    try {
      return call.call();
    } catch (Exception e) {
      throw new StoreException(
          "Cannot " + action + " the Lance directory at " + root + ": " + StoreException.causeOf(e),
          e);
    }
  }
}
