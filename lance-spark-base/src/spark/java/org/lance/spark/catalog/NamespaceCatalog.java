package org.lance.spark.catalog;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.NamespaceAlreadyExistsException;
import org.apache.spark.sql.catalyst.analysis.NoSuchFunctionException;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NonEmptyNamespaceException;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.NamespaceChange;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalyst.MatchFunction;
import org.lance.spark.config.HadoopStorage;
import org.lance.spark.config.Installation;
import org.lance.spark.config.Options;
import org.lance.spark.config.SparkSettings;
import org.lance.spark.config.StorageOptions;
import org.lance.spark.config.TablePaths;
import org.lance.spark.convert.KeyFunctions;
import org.lance.spark.core.store.namespace.Namespaces;
import org.lance.spark.core.store.table.TableLocation;
import org.slf4j.LoggerFactory;

/** The part of a Spark catalog that is about namespaces, and the functions in each. */
public abstract class NamespaceCatalog implements SupportsNamespaces, FunctionCatalog {
  private static final String SINGLE_LEVEL = "default";

  private String name = "";
  private @Nullable Namespaces namespaces;
  private List<String> parent = List.of();
  private boolean singleLevel;
  private Map<String, String> storageOptions = Map.of();

  @Override
  public void initialize(String catalogName, CaseInsensitiveStringMap options) {
    Installation.requireRightBundle();

    String impl = options.getOrDefault("impl", Namespaces.DIRECTORY);
    if (impl.equals(Namespaces.DIRECTORY) && !options.containsKey("root")) {
      throw new IllegalArgumentException(
          "Set "
              + SparkSettings.catalogOption(catalogName, "root")
              + " to the folder that holds the catalog's tables.");
    }
    if (impl.equals("rest") && !options.containsKey("uri")) {
      throw new IllegalArgumentException(
          "Set "
              + SparkSettings.catalogOption(catalogName, "uri")
              + " to the address of the catalog's server.");
    }
    this.name = catalogName;
    this.singleLevel =
        Options.flag(
            SparkSettings.catalogOption(catalogName, "single_level_ns"),
            options.getOrDefault("single_level_ns", "false"));
    if (options.containsKey("parent")) {
      this.parent =
          List.of(
              options
                  .get("parent")
                  .split(Pattern.quote(options.getOrDefault("parent_delimiter", ".")), -1));
    }
    this.storageOptions = StorageOptions.ofCatalog(options.asCaseSensitiveMap());
    TableLocation root =
        impl.equals(Namespaces.DIRECTORY) ? resolveRoot(requireNonNull(options.get("root"))) : null;
    this.namespaces =
        new Namespaces(
            catalogName,
            impl,
            options.asCaseSensitiveMap(),
            root == null ? storageOptions : root.options(),
            root);
  }

  private TableLocation resolveRoot(String path) {
    TableLocation root = resolve(path);
    TablePaths.formerLocation(path, root)
        .ifPresent(
            former ->
                LoggerFactory.getLogger(NamespaceCatalog.class)
                    .warn(
                        "The root of the catalog {} is {}. Tables that release 0.1.0 made with the"
                            + " same setting are in {}.",
                        name,
                        root,
                        former));
    return root;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String[] defaultNamespace() {
    return singleLevel ? new String[] {SINGLE_LEVEL} : new String[0];
  }

  @Override
  public String[][] listNamespaces() throws NoSuchNamespaceException {
    return singleLevel ? new String[][] {{SINGLE_LEVEL}} : listNamespaces(new String[0]);
  }

  @Override
  public String[][] listNamespaces(String[] namespace) throws NoSuchNamespaceException {
    return namespaces().listNamespaces(existing(namespace)).stream()
        .map(
            child ->
                Stream.concat(Arrays.stream(namespace), Stream.of(child)).toArray(String[]::new))
        .toArray(String[][]::new);
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(String[] namespace)
      throws NoSuchNamespaceException {
    return namespaces()
        .describeNamespace(idOf(namespace))
        .orElseThrow(() -> new NoSuchNamespaceException(namespace));
  }

  @Override
  public void createNamespace(String[] namespace, Map<String, String> metadata)
      throws NamespaceAlreadyExistsException {
    if (namespaceExists(namespace)) {
      throw new NamespaceAlreadyExistsException(namespace);
    }
    namespaces().createNamespace(idOf(namespace), TableDeclaration.storable(metadata));
  }

  @Override
  public void alterNamespace(String[] namespace, NamespaceChange... changes) {
    throw new UnsupportedOperationException(
        "A Lance catalog fixes a namespace's properties when it is made.");
  }

  @Override
  public boolean dropNamespace(String[] namespace, boolean cascade)
      throws NoSuchNamespaceException, NonEmptyNamespaceException {
    List<String> id = existing(namespace);
    if (id.equals(parent)) {
      throw new UnsupportedOperationException(
          "The top namespace of " + name + " cannot be dropped. Drop its tables.");
    }
    Set<String> tables = namespaces().listTables(id);
    String[][] children = listNamespaces(namespace);
    if (!cascade && (!tables.isEmpty() || children.length > 0)) {
      throw new NonEmptyNamespaceException(namespace);
    }
    tables.forEach(table -> dropTable(Identifier.of(namespace, table)));
    for (String[] child : children) {
      dropNamespace(child, true);
    }
    namespaces().dropNamespace(id);
    return true;
  }

  public abstract boolean dropTable(Identifier table);

  protected final Namespaces namespaces() {
    return requireNonNull(namespaces, "The catalog is not initialized");
  }

  /** Returns the location of a path, with the catalog's storage options. */
  protected final TableLocation resolve(String path) {
    return HadoopStorage.fill(TablePaths.resolve(path, storageOptions));
  }

  /** A directory catalog gets the namespace {@code default} with its first table. */
  protected final void createIfDefault(String[] namespace) {
    if (namespaces().isDirectory()
        && Arrays.equals(namespace, new String[] {SINGLE_LEVEL})
        && !namespaceExists(namespace)) {
      namespaces().createNamespace(idOf(namespace), Map.of());
    }
  }

  protected final List<String> existing(String[] namespace) throws NoSuchNamespaceException {
    loadNamespaceMetadata(namespace);
    return idOf(namespace);
  }

  protected final List<String> idOf(Identifier table) {
    return Stream.concat(idOf(table.namespace()).stream(), Stream.of(table.name())).toList();
  }

  private List<String> idOf(String[] namespace) {
    boolean top = singleLevel && Arrays.equals(namespace, defaultNamespace());
    return top ? parent : Stream.concat(parent.stream(), Arrays.stream(namespace)).toList();
  }

  @Override
  public Identifier[] listFunctions(String[] namespace) {
    return Arrays.stream(MatchFunction.values())
        .map(function -> Identifier.of(namespace, function.label()))
        .toArray(Identifier[]::new);
  }

  @Override
  public UnboundFunction loadFunction(Identifier function) throws NoSuchFunctionException {
    return Arrays.stream(MatchFunction.values())
        .filter(known -> known.label().equalsIgnoreCase(function.name()))
        .<UnboundFunction>map(known -> known)
        .findAny()
        .or(() -> KeyFunctions.find(function.name()))
        .orElseThrow(() -> new NoSuchFunctionException(function));
  }
}
