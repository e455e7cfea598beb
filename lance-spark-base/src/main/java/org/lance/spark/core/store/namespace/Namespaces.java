package org.lance.spark.core.store.namespace;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.lance.namespace.LanceNamespace;
import org.lance.namespace.errors.InvalidInputException;
import org.lance.namespace.errors.NamespaceNotFoundException;
import org.lance.namespace.errors.TableNotFoundException;
import org.lance.namespace.model.CreateNamespaceRequest;
import org.lance.namespace.model.DeclareTableRequest;
import org.lance.namespace.model.DeclareTableResponse;
import org.lance.namespace.model.DeregisterTableRequest;
import org.lance.namespace.model.DescribeNamespaceRequest;
import org.lance.namespace.model.DescribeTableResponse;
import org.lance.namespace.model.DropNamespaceRequest;
import org.lance.namespace.model.DropTableRequest;
import org.lance.namespace.model.ListNamespacesRequest;
import org.lance.namespace.model.ListNamespacesResponse;
import org.lance.namespace.model.ListTablesRequest;
import org.lance.namespace.model.ListTablesResponse;
import org.lance.namespace.model.RegisterTableRequest;
import org.lance.namespace.model.RenameTableRequest;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.StoreFile;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.write.TableFolder;
import org.lance.spark.core.store.write.Tables;

/**
 * The namespaces of a catalog, and the locations of their tables. The catalog is a directory or a
 * server. Even a directory catalog is accessed only through Lance's client, because Lance keeps a
 * manifest table there and hashes the tables' directory names.
 */
public final class Namespaces {
  public static final String DIRECTORY = "dir";

  private record Page(Set<String> names, @Nullable String next) {}

  private final String catalog;
  private final Map<String, String> storage;
  private final @Nullable TableLocation root;
  private final Connection connection;

  /**
   * Connects to a catalog.
   *
   * @param options all of the catalog's options, which go to Lance's client
   * @param storage the storage options with which its tables are opened
   * @param root the folder of a directory catalog; null for any other kind
   */
  public Namespaces(
      String catalog,
      String impl,
      Map<String, String> options,
      Map<String, String> storage,
      @Nullable TableLocation root) {
    this.storage = storage;
    this.catalog = catalog;
    this.root = root;
    Map<String, String> properties = new HashMap<>(options);
    if (root != null) {
      properties.put("root", root.uriForWriting());
      storage.forEach((name, value) -> properties.put("storage." + name, value));
    }
    this.connection = new Connection(UUID.randomUUID(), catalog, classOf(impl), properties);
    connection.send("open", client -> client);
  }

  /** Expands the short name of a kind of catalog whose client is in a jar of its own. */
  private static String classOf(String impl) {
    if (!impl.matches("glue|hive2|hive3")) {
      return impl;
    }
    String name =
        "org.lance.namespace.%s.%s%sNamespace"
            .formatted(impl, Character.toUpperCase(impl.charAt(0)), impl.substring(1));
    if (LanceNamespace.class.getResource("/" + name.replace('.', '/') + ".class") == null) {
      throw new IllegalArgumentException(
          "A catalog with impl "
              + impl
              + " needs the class "
              + name
              + ". Add org.lance:lance-namespace-"
              + impl
              + " beside the connector's jar.");
    }
    return name;
  }

  public boolean isDirectory() {
    return root != null;
  }

  /** Returns a namespace's properties, if it exists. The root (an empty id) always exists. */
  public Optional<Map<String, String>> describeNamespace(List<String> id) {
    if (id.isEmpty()) {
      return Optional.of(Map.of());
    }
    return lookUp(id, "describe a namespace of", client -> propertiesOf(client, id));
  }

  public Set<String> listNamespaces(List<String> id) {
    return list(
        "list the namespaces of",
        (client, token) -> {
          ListNamespacesResponse page =
              client.listNamespaces(
                  new ListNamespacesRequest().id(id).pageToken(token.orElse(null)));
          return new Page(page.getNamespaces(), page.getPageToken());
        });
  }

  public void createNamespace(List<String> id, Map<String, String> properties) {
    requireStorable(id);
    connection.send(
        "create a namespace in",
        client ->
            client.createNamespace(new CreateNamespaceRequest().id(id).properties(properties)));
  }

  /** Drops a namespace, which must be empty. */
  public void dropNamespace(List<String> id) {
    connection.send(
        "drop a namespace of", client -> client.dropNamespace(new DropNamespaceRequest().id(id)));
  }

  public Set<String> listTables(List<String> id) {
    Set<String> names =
        list(
            "list the tables of",
            (client, token) -> {
              ListTablesResponse page =
                  client.listTables(new ListTablesRequest().id(id).pageToken(token.orElse(null)));
              return new Page(page.getTables(), page.getPageToken());
            });
    // Lance takes any folder of this name for a table, also one that DROP has left for its other
    // files.
    if (root != null && id.isEmpty()) {
      names.removeIf(name -> isLeftOver(root.withUri(root.uri() + "/" + name + ".lance")));
    }
    return names;
  }

  public Optional<CatalogEntry> find(List<String> id) {
    return lookUp(
        id,
        "find a table in",
        client -> {
          DescribeTableResponse table = VendedCredentials.describe(client, id);
          return CatalogEntry.of(
              id,
              locationOf(
                  id, table.getLocation(), table.getStorageOptions(), table.getManagedVersioning()),
              Objects.requireNonNullElse(table.getProperties(), Map.of()),
              root);
        });
  }

  /** Reserves a location for a new table. */
  public TableLocation declare(List<String> id) {
    requireStorable(id);
    // Lance escapes any other character in the directory name, and then cannot drop the table.
    if (root != null && id.size() == 1 && !id.get(0).matches("[\\w .-]+")) {
      throw new IllegalArgumentException(
          "The top namespace of "
              + catalog
              + " cannot hold the name "
              + id.get(0)
              + ". Use ASCII letters, digits, spaces and _.-, or put the table in a namespace.");
    }
    if (root != null && id.size() == 1) {
      requireNoDroppedTable(root.withUri(root.uri() + "/" + id.get(0) + ".lance"));
    }
    if (isNamespace(id)) {
      throw new IllegalArgumentException(
          "There is a namespace named "
              + String.join(".", id)
              + ". Choose another name for the table.");
    }
    return connection.send(
        "declare a table in",
        client -> {
          DeclareTableResponse table =
              client.declareTable(new DeclareTableRequest().id(id).vendCredentials(true));
          return locationOf(
              id, table.getLocation(), table.getStorageOptions(), table.getManagedVersioning());
        });
  }

  /**
   * Whether a table may have a LOCATION. A table in the top namespace of a directory catalog may
   * not, since Lance looks for such tables only directly under the root.
   */
  public boolean canRegister(List<String> id) {
    return root == null || id.size() > 1;
  }

  /** Gives a name to a LOCATION. A directory catalog accepts only locations inside its root. */
  public void register(List<String> id, TableLocation location) {
    requireStorable(id);
    if (!canRegister(id)) {
      throw new IllegalArgumentException(
          "A table in the top namespace of "
              + catalog
              + " cannot have a LOCATION. Put it in a namespace, or name it by its path.");
    }
    String registered =
        root == null
            ? location.uri()
            : location
                .relativeTo(root)
                .orElseThrow(
                    () ->
                        new IllegalArgumentException(
                            "The catalog "
                                + catalog
                                + " can name only a LOCATION inside its root, "
                                + root
                                + ". Name a table elsewhere by its path: "
                                + catalog
                                + ".`"
                                + location
                                + "`."));
    RegisterTableRequest request =
        new RegisterTableRequest().id(id).location(registered).properties(CatalogEntry.REGISTERED);
    connection.send("register a table in", client -> client.registerTable(request));
  }

  /** Gives a table another name, and leaves its files where they are. */
  public void rename(List<String> from, List<String> to) {
    if (root != null) {
      throw new UnsupportedOperationException(
          "A directory catalog cannot rename a table. Copy it with CREATE TABLE ... AS SELECT, and"
              + " drop the old one.");
    }
    requireStorable(to);
    RenameTableRequest request =
        new RenameTableRequest()
            .id(from)
            .newNamespaceId(to.subList(0, to.size() - 1))
            .newTableName(to.get(to.size() - 1));
    connection.send("rename a table of", client -> client.renameTable(request));
  }

  /** Removes a table's name, and leaves its files. */
  public void deregister(List<String> id) {
    Function<LanceNamespace, ?> request =
        client ->
            ifFound(() -> Optional.of(client.deregisterTable(new DeregisterTableRequest().id(id))));
    connection.send("drop a table of", request);
    // Lance would find such a table again by its folder. Without a manifest, it marks the folder.
    if (!canRegister(id)) {
      connection.with("manifest_enabled", "false").send("drop a table of", request);
    }
  }

  /** Removes a table's name and deletes its files. */
  public void drop(List<String> id, TableLocation location) {
    // Lance's own drop deletes the whole folder.
    boolean shared = root != null && TableFolder.holdsOtherFiles(location);
    Function<LanceNamespace, ?> request =
        shared
            ? client -> client.deregisterTable(new DeregisterTableRequest().id(id))
            : client -> client.dropTable(new DropTableRequest().id(id));
    boolean listed =
        connection
            .send("drop a table of", client -> ifFound(() -> Optional.of(request.apply(client))))
            .isPresent();
    // A directory catalog leaves the files of a table that was saved into its root by path, or
    // whose name needs escapes in a URL.
    if (root != null && (shared || !listed || canRegister(id))) {
      Tables.drop(location);
    }
  }

  private void requireNoDroppedTable(TableLocation folder) {
    Optional<StoreFile> mark = StoreFile.find(folder, TableFolder.DEREGISTERED);
    mark.ifPresent(StoreFile::close);
    if (mark.isPresent() && Snapshot.exists(folder)) {
      throw new IllegalArgumentException(
          "A table of this name was dropped without its files. Move them, or delete them with DROP"
              + " TABLE "
              + catalog
              + ".`"
              + folder
              + "` PURGE.");
    }
  }

  private static boolean isLeftOver(TableLocation folder) {
    return TableFolder.holdsOtherFiles(folder) && !Snapshot.exists(folder);
  }

  /** A catalog of fixed depth refuses this question, each server in its own way. */
  private boolean isNamespace(List<String> id) {
    try {
      connection.send("describe a namespace of", client -> propertiesOf(client, id));
      return true;
    } catch (StoreException e) {
      return false;
    }
  }

  private static Map<String, String> propertiesOf(LanceNamespace client, List<String> id) {
    return Objects.requireNonNullElse(
        client.describeNamespace(new DescribeNamespaceRequest().id(id)).getProperties(), Map.of());
  }

  /** Builds a table's location from the catalog's response, with any vended credentials. */
  private TableLocation locationOf(
      List<String> id,
      @Nullable String location,
      @Nullable Map<String, String> vended,
      @Nullable Boolean managedVersions) {
    if (Boolean.TRUE.equals(managedVersions)) {
      throw new IllegalStateException(
          "it keeps the table's versions itself, which this connector does not support");
    }
    if (location == null || location.isEmpty()) {
      throw new IllegalStateException("its answer has no location");
    }
    return VendedCredentials.locate(
        connection,
        id,
        TableLocation.ofLanceUri(location, storage),
        Objects.requireNonNullElse(vended, Map.of()));
  }

  private <T> Optional<T> lookUp(
      List<String> id, String action, Function<LanceNamespace, T> request) {
    return isStorable(id)
        ? connection.send(action, client -> ifFound(() -> atThisDepth(() -> request.apply(client))))
        : Optional.empty();
  }

  private static <T> Optional<T> ifFound(Supplier<Optional<T>> request) {
    try {
      return request.get();
    } catch (TableNotFoundException | NamespaceNotFoundException e) {
      return Optional.empty();
    }
  }

  private Set<String> list(
      String action, BiFunction<LanceNamespace, Optional<String>, Page> pageAt) {
    Set<String> names = new TreeSet<>();
    Page page =
        connection
            .send(action, client -> atThisDepth(() -> pageAt.apply(client, Optional.empty())))
            .orElse(new Page(Set.of(), null));
    names.addAll(page.names());
    while (page.next() != null && !page.next().isEmpty()) {
      Optional<String> token = Optional.of(page.next());
      page = connection.send(action, client -> pageAt.apply(client, token));
      names.addAll(page.names());
    }
    return names;
  }

  /** A catalog of fixed depth answers "invalid input" at a depth that has nothing of the kind. */
  private <T> Optional<T> atThisDepth(Supplier<T> request) {
    try {
      return Optional.of(request.get());
    } catch (InvalidInputException e) {
      if (root != null) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /**
   * Whether Lance can store a name. Lance joins the parts with a dollar sign, uses the result as a
   * directory name, and puts it into filters without escaping it.
   */
  private static boolean isStorable(List<String> id) {
    return id.stream()
        .allMatch(
            part ->
                !part.isEmpty()
                    && part.chars()
                        .noneMatch(
                            c ->
                                "$/\\'".indexOf(c) >= 0
                                    || Character.isISOControl(c)
                                    || Character.isSurrogate((char) c)));
  }

  private static void requireStorable(List<String> id) {
    if (!isStorable(id)) {
      throw new IllegalArgumentException(
          "A Lance catalog cannot hold the name "
              + id
              + ". Choose one without $, quotes, slashes, control characters or emoji.");
    }
  }
}
