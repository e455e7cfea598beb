package org.lance.spark.core.store.commit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.BasePath;
import org.lance.CommitBuilder;
import org.lance.Dataset;
import org.lance.Transaction;
import org.lance.WriteDatasetBuilder;
import org.lance.WriteParams;
import org.lance.index.IndexOptions;
import org.lance.operation.Operation;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.LanceRuntime;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;

/** A Lance table in a temporary folder, for the work that Lance does only on a table. */
public final class ScratchTable implements AutoCloseable {
  private static final String ACTION = "write";

  private final Path folder;
  private final TableLocation location;
  private final Schema schema;
  private long version;

  public ScratchTable(Schema schema) {
    this(schema, List.of());
  }

  /**
   * Creates a table that can use the files of others, which share their storage options. Their ids
   * as bases are their places in the list, from 1.
   */
  public ScratchTable(Schema schema, List<TableLocation> bases) {
    try {
      this.folder = Files.createTempDirectory("lance-scratch");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    this.location =
        new TableLocation(folder.toString(), bases.isEmpty() ? Map.of() : bases.get(0).options());
    this.schema = schema;
    List<BasePath> paths =
        IntStream.range(0, bases.size())
            .mapToObj(i -> new BasePath(i + 1, Optional.of("base" + i), bases.get(i).uri(), true))
            .toList();
    write(batch -> {}, table -> paths.isEmpty() ? table : table.initialBases(paths));
  }

  public TableLocation location() {
    return location;
  }

  /** Adds one batch. {@code fill} sets its values and its row count. */
  public void append(Consumer<VectorSchemaRoot> fill) {
    write(fill, table -> table.mode(WriteParams.WriteMode.APPEND));
  }

  public void commit(Operation operation) {
    change(
        dataset -> {
          try (Transaction transaction =
                  new Transaction.Builder().readVersion(version).operation(operation).build();
              Dataset committed = new CommitBuilder(dataset).execute(transaction)) {
            return committed.version();
          }
        });
  }

  public void createIndex(IndexOptions index) {
    change(
        dataset -> {
          dataset.createIndex(index);
          return dataset.version();
        });
  }

  public Snapshot open() {
    return Snapshot.open(location, version);
  }

  @Override
  public void close() {
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void change(Function<Dataset, Long> commit) {
    try (Snapshot table = open()) {
      version = table.call(ACTION, commit);
    }
  }

  private void write(Consumer<VectorSchemaRoot> fill, UnaryOperator<WriteDatasetBuilder> options) {
    version =
        Failures.attempt(
            ACTION,
            location,
            () -> {
              try (ArrowReader batch = new OneBatch(fill);
                  Dataset written =
                      options
                          .apply(
                              Dataset.write()
                                  .allocator(LanceRuntime.allocator())
                                  .reader(batch)
                                  .uri(location.uri())
                                  .storageOptions(location.options()))
                          .execute()) {
                return written.version();
              }
            });
  }

  private final class OneBatch extends ArrowReader {
    private final Consumer<VectorSchemaRoot> fill;
    private boolean isRead;

    OneBatch(Consumer<VectorSchemaRoot> fill) {
      super(LanceRuntime.allocator());
      this.fill = fill;
    }

    @Override
    protected Schema readSchema() {
      return schema;
    }

    @Override
    public boolean loadNextBatch() throws IOException {
      if (isRead) {
        return false;
      }
      isRead = true;
      fill.accept(getVectorSchemaRoot());
      return getVectorSchemaRoot().getRowCount() > 0;
    }

    @Override
    public long bytesRead() {
      return 0;
    }

    @Override
    protected void closeReadSource() {}
  }
}
