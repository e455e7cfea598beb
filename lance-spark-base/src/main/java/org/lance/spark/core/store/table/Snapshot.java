package org.lance.spark.core.store.table;

import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.Fragment;
import org.lance.FragmentMetadata;
import org.lance.ManifestSummary;
import org.lance.ReadOptions;
import org.lance.Session;
import org.lance.Version;
import org.lance.index.Index;
import org.lance.spark.core.predicate.ColumnPath;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.zone.FragmentInfo;

/** An open version of a table. It keeps native memory allocated until it is closed. */
public final class Snapshot implements AutoCloseable {

  private final TableRef ref;
  private final ManifestSummary summary;
  private final Map<MetadataCache.Key<?>, Object> metadata = new ConcurrentHashMap<>();
  private final List<Dataset> superseded = new ArrayList<>();
  private volatile Dataset dataset;
  private Map<String, String> openedWith;
  private @Nullable Dataset writer;
  private volatile @Nullable List<FragmentMetadata> listed;
  private Runnable cancellation = () -> {};
  private long bytesRead;
  private boolean datasetAdvanced;

  private Snapshot(TableLocation location, Map<String, String> openedWith, Dataset dataset) {
    Version version = dataset.getVersion();
    this.dataset = dataset;
    this.openedWith = openedWith;
    this.ref = refTo(location, version);
    this.summary = version.getManifestSummary();
  }

  /**
   * Opens the latest version. To keep working on that same version, pass its {@link #ref} on
   * instead of calling this again.
   */
  public static Snapshot latest(TableLocation location) {
    return open(location, OptionalLong.empty(), null);
  }

  /** Opens the latest version, if there is a table. */
  public static Optional<Snapshot> findLatest(TableLocation location) {
    try {
      return Optional.of(latest(location));
    } catch (StoreException.NotFound e) {
      return Optional.empty();
    }
  }

  public static boolean exists(TableLocation location) {
    Optional<Snapshot> found = findLatest(location);
    found.ifPresent(Snapshot::close);
    return found.isPresent();
  }

  public static Snapshot open(TableLocation location, long version) {
    return open(location, OptionalLong.of(version), null);
  }

  static Snapshot open(TableLocation location, OptionalLong version, @Nullable Session session) {
    try {
      return new Snapshot(
          location, location.options(), openDataset(location, location.uri(), version, session));
    } catch (StoreException.NotFound e) {
      throw new StoreException.NotFound(
          version.isEmpty()
              ? "There is no Lance table at " + location + ". Check the path."
              : "There is no version "
                  + version.getAsLong()
                  + " of a Lance table at "
                  + location
                  + ". It was never written, or it has been cleaned up, or the table was dropped.");
    }
  }

  private static Dataset openDataset(
      TableLocation location, String uri, OptionalLong version, @Nullable Session session) {
    BufferAllocator allocator = LanceRuntime.allocator();
    ReadOptions.Builder options = location.readOptions();
    version.ifPresent(options::setVersion);
    return Failures.attempt(
        "open",
        location,
        () ->
            Dataset.open()
                .allocator(allocator)
                .uri(uri)
                .readOptions(options.build())
                .session(session)
                .build());
  }

  /** Returns a reference to the version of a table that Lance has opened or committed. */
  public static TableRef refTo(TableLocation location, Version version) {
    return new TableRef(
        location,
        new SnapshotId(location.tableId(), version.getId(), version.getDataTime().toInstant()));
  }

  public TableRef ref() {
    return ref;
  }

  public SnapshotId id() {
    return ref.id();
  }

  public TableLocation location() {
    return ref.location();
  }

  public long version() {
    return ref.version();
  }

  public Schema schema() {
    return storedSchema().arrow();
  }

  /** Returns the path of each field by its id; see {@link StoredSchema}. */
  public Map<Integer, ColumnPath> fieldPaths() {
    return storedSchema().fieldPaths();
  }

  public StoredSchema storedSchema() {
    return cached(new SchemaKey(id()), () -> call("read the schema of", StoredSchema::read));
  }

  public TableDefinition definition() {
    return new TableDefinition(schema(), properties(), fileFormat(), hasStableRowIds());
  }

  public Map<String, String> properties() {
    return call("read the properties of", Dataset::getConfig);
  }

  public boolean hasStableRowIds() {
    return dataset.hasStableRowIds();
  }

  public long countRows() {
    return call("count the rows of", Dataset::countRows);
  }

  /**
   * Lists the fragments. A table whose manifest lacks row counts gets one stand-in for them all.
   */
  public List<FragmentInfo> fragments() {
    return cached(
        new FragmentsKey(id()),
        () ->
            canListFragments()
                ? lanceFragments().map(Snapshot::describe).toList()
                : List.of(new FragmentInfo(FragmentInfo.WHOLE_TABLE, countRows(), 0, 0)));
  }

  /** Returns the fragments by id, as the objects that Lance's commit API accepts. */
  public Map<Integer, FragmentMetadata> fragmentMetadata() {
    return lanceFragments().collect(toMap(FragmentMetadata::getId, fragment -> fragment));
  }

  /**
   * Early Lance releases wrote no row counts to the manifest, so its fragments sum to zero rows.
   * Listing such fragments aborts the JVM.
   */
  public boolean canListFragments() {
    return summary.getTotalFragments() == 0 || summary.getTotalDataFileRows() > 0;
  }

  /** Whether the manifest's row counts exist and can be trusted. Format 0.1 may have wrong ones. */
  public boolean hasReliableRowCounts() {
    return canListFragments() && !hasLegacyFormat();
  }

  public boolean hasLegacyFormat() {
    return fileFormat().equals(TableDefinition.LEGACY_FORMAT);
  }

  /** Lists the segments that lance-core can open, without those that are too new for it. */
  public List<IndexSegment> indexSegments() {
    return cached(new IndexesKey(id()), () -> IndexSegment.describe(this, lanceIndexes()));
  }

  public List<IndexSegment> indexSegmentsOn(ColumnPath column) {
    return indexSegments().stream().filter(index -> index.columns().contains(column)).toList();
  }

  /** Lists the index segments as the objects that Lance's commit API accepts. */
  public List<Index> lanceIndexes() {
    return call("list the indexes of", Dataset::getIndexes);
  }

  /**
   * Whether a segment's row addresses may be stale. A compaction moves rows, and may put off
   * updating (remapping) the indexes. It then leaves a marker, and every segment built up to the
   * marker's version is affected.
   */
  public boolean awaitsRemap(IndexSegment segment) {
    return indexSegments().stream()
        .anyMatch(index -> index.marksDeferredRemap() && segment.builtOn() <= index.builtOn());
  }

  /**
   * Returns the bytes read for blobs and by completed scans. Lance reports no statistics for other
   * reads.
   */
  public long bytesRead() {
    return bytesRead;
  }

  public void addBytesRead(long bytes) {
    bytesRead += bytes;
  }

  /** Sets a check that runs before each call and each batch, and throws to stop the work. */
  public void cancelWith(Runnable check) {
    cancellation = check;
  }

  public void checkCancelled() {
    cancellation.run();
  }

  /**
   * Calls Lance on this version, and turns its failures into a {@link StoreException}.
   *
   * @param action completes the message "Cannot ... the Lance table", as in "count the rows of"
   */
  public <T> T call(String action, Function<Dataset, T> call) {
    if (datasetAdvanced) {
      throw new IllegalStateException("A snapshot can only be closed after commitInLance");
    }
    checkCancelled();
    return Failures.attempt(action, location(), () -> call.apply(withCurrentCredentials()));
  }

  /**
   * Returns metadata from {@link Caches#METADATA}, or loads it. The snapshot keeps it while it is
   * open, so that a value which is too large for that cache is still loaded only once.
   */
  @SuppressWarnings("unchecked")
  public <V> V cached(MetadataCache.Key<V> key, Supplier<V> load) {
    V value = (V) metadata.get(key);
    if (value == null) {
      value = Caches.METADATA.get(key, load);
      metadata.put(key, value);
    }
    return value;
  }

  /** Like {@link #call}, for a call that writes files. See {@link TableLocation#uriForWriting}. */
  public <T> T write(String action, Function<Dataset, T> call) {
    return call(action, unused -> call.apply(writer()));
  }

  /** Like {@link #write}, for a call with no result. */
  public void run(String action, Consumer<Dataset> work) {
    write(
        action,
        dataset -> {
          work.accept(dataset);
          return dataset;
        });
  }

  /**
   * Runs a Lance call that both builds and commits a change, such as an index build, and returns
   * the new version. Lance moves the open dataset to that version, so the only valid use of this
   * snapshot afterwards is to close it: anything read through it would be cached under the old
   * version's key.
   */
  public TableRef commitInLance(String action, Consumer<Dataset> work) {
    try {
      run(action, work);
    } finally {
      datasetAdvanced = true;
    }
    return refTo(location(), writer().getVersion());
  }

  @Override
  public void close() {
    dataset.close();
    superseded.forEach(Dataset::close);
    if (writer != null) {
      writer.close();
    }
  }

  /** The driver keeps a snapshot open through a Spark job, which may outlast vended credentials. */
  private synchronized Dataset withCurrentCredentials() {
    if (!location().options().equals(openedWith)) {
      Snapshot renewed = ref.open();
      superseded.add(dataset);
      dataset = renewed.dataset;
      openedWith = renewed.openedWith;
    }
    return dataset;
  }

  private Dataset writer() {
    if (location().localFolder().isEmpty()) {
      return dataset;
    }
    if (writer == null) {
      writer =
          openDataset(location(), location().uriForWriting(), OptionalLong.of(version()), null);
    }
    return writer;
  }

  private String fileFormat() {
    return dataset.getLanceFileFormatVersion();
  }

  private Stream<FragmentMetadata> lanceFragments() {
    if (!canListFragments()) {
      throw new StoreException(
          "The Lance table at "
              + location()
              + " is too old to list its fragments. Copy it with CREATE TABLE ... AS SELECT.");
    }
    if (listed == null) {
      listed =
          call("list the fragments of", Dataset::getFragments).stream()
              .map(Fragment::metadata)
              .toList();
    }
    return listed.stream();
  }

  public static FragmentInfo describe(FragmentMetadata fragment) {
    long bytes =
        fragment.getFiles().stream()
            .mapToLong(file -> Objects.requireNonNullElse(file.getFileSizeBytes(), 0L))
            .sum();
    return new FragmentInfo(
        fragment.getId(), fragment.getPhysicalRows(), fragment.getNumDeletions(), bytes);
  }

  private record SchemaKey(SnapshotId snapshot) implements MetadataCache.VersionKey<StoredSchema> {
    @Override
    public long bytesOf(StoredSchema schema) {
      return 512L * Math.max(schema.fieldPaths().size(), schema.arrow().getFields().size());
    }
  }

  private record FragmentsKey(SnapshotId snapshot)
      implements MetadataCache.VersionKey<List<FragmentInfo>> {
    @Override
    public long bytesOf(List<FragmentInfo> fragments) {
      return 48L * fragments.size();
    }
  }

  private record IndexesKey(SnapshotId snapshot)
      implements MetadataCache.VersionKey<List<IndexSegment>> {
    @Override
    public long bytesOf(List<IndexSegment> segments) {
      return segments.stream().mapToLong(segment -> 256 + 24L * segment.fragments().size()).sum();
    }
  }
}
