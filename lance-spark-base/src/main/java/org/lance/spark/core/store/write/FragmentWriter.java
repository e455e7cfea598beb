package org.lance.spark.core.store.write;

import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ElementAddressableVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VariableWidthVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.VectorUnloader;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.Fragment;
import org.lance.FragmentMetadata;
import org.lance.spark.core.store.scan.RowWidth;
import org.lance.spark.core.store.schema.Columns;
import org.lance.spark.core.store.schema.NullStructGuard;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.LanceRuntime;
import org.lance.spark.core.store.table.StoreException;

/**
 * Writes a sequence of batches as one fragment, or as several if they exceed the file limits.
 *
 * <p>Spark pushes rows and Lance pulls batches, so Lance runs on a thread of its own. At most one
 * batch is queued between the two, which bounds the memory.
 */
final class FragmentWriter implements AutoCloseable {
  private static final long POLL_MILLIS = 20;

  /** A mini-block has 32 KB for at least two values, which FSST may double in size. */
  private static final int MINI_BLOCK_VALUE = 8000;

  private static final ExecutorService THREADS =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task, "lance-fragment-writer");
            thread.setDaemon(true);
            return thread;
          });

  private final WriteSpec spec;
  private final Schema schema;
  private final NullStructGuard guard;

  /** An empty element ends the stream. */
  private final BlockingQueue<Optional<ArrowRecordBatch>> waiting = new ArrayBlockingQueue<>(1);

  private final CompletableFuture<List<FragmentMetadata>> written;
  private volatile boolean closed;

  private final Set<String> columnsToReadBack = new LinkedHashSet<>();
  private long widestRowBytes = 1;

  FragmentWriter(WriteSpec spec, Schema schema, @Nullable LabelledFiles labelled) {
    this.spec = spec;
    this.schema = schema;
    this.guard = new NullStructGuard(schema, spec.limits().rowsPerFile());
    this.written = CompletableFuture.supplyAsync(() -> writeAll(labelled), THREADS);
  }

  /**
   * Queues a batch, and takes ownership of its buffers. The caller must allocate new buffers before
   * it fills the next batch.
   */
  void write(VectorSchemaRoot batch) {
    guard.check(batch);
    batch.getFieldVectors().forEach(FragmentWriter::requireFitForMiniBlocks);
    batch.getFieldVectors().stream()
        .filter(FragmentWriter::mayBeUnreadable)
        .forEach(column -> columnsToReadBack.add(column.getName()));
    ArrowRecordBatch buffers = new VectorUnloader(batch).getRecordBatch();
    widestRowBytes = Math.max(widestRowBytes, buffers.computeBodyLength() / batch.getRowCount());
    try {
      handOver(Optional.of(buffers));
    } catch (RuntimeException e) {
      buffers.close();
      throw e;
    }
  }

  List<FragmentMetadata> finish() {
    handOver(Optional.empty());
    List<FragmentMetadata> fragments = result();
    ReadBack.require(
        spec.location(), schema, fragments, columnsToReadBack, RowWidth.batchRows(widestRowBytes));
    return fragments;
  }

  /** Stops an unfinished write. Its files belong to no version of the table. */
  @Override
  public void close() {
    closed = true;
    written.handle((fragments, failure) -> closed).join();
    waiting.forEach(batch -> batch.ifPresent(ArrowRecordBatch::close));
    waiting.clear();
  }

  /**
   * Vectors with no NULL are stored as plain fixed-width values, and are most of a table's bytes.
   */
  private static boolean mayBeUnreadable(FieldVector column) {
    return column instanceof FixedSizeListVector vectors
        ? vectors.getNullCount() + vectors.getDataVector().getNullCount() > 0
        : ReadBack.appliesTo(column.getField());
  }

  /** Lance aborts the JVM on a wide value in a column whose metadata asks for mini-blocks. */
  private static void requireFitForMiniBlocks(FieldVector column) {
    if (column instanceof VariableWidthVector
        && "miniblock".equals(column.getField().getMetadata().get(Columns.STRUCTURAL_ENCODING))) {
      for (int row = 0; row < column.getValueCount(); row++) {
        if (((ElementAddressableVector) column).getDataPointer(row).getLength()
            > MINI_BLOCK_VALUE) {
          throw new IllegalArgumentException(
              "The column "
                  + column.getName()
                  + " has the structural encoding miniblock, which holds values of up to "
                  + MINI_BLOCK_VALUE
                  + " bytes. Make the table without that property.");
        }
      }
    }
  }

  private void handOver(Optional<ArrowRecordBatch> batch) {
    try {
      do {
        if (written.isDone()) {
          throw new IllegalStateException(
              "Lance stopped writing early, after " + result().size() + " fragments");
        }
      } while (!waiting.offer(batch, POLL_MILLIS, TimeUnit.MILLISECONDS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Failures.classify("finish writing to", spec.location(), e);
    }
  }

  private List<FragmentMetadata> result() {
    try {
      return written.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof StoreException cause ? cause : e;
    }
  }

  private List<FragmentMetadata> writeAll(@Nullable LabelledFiles labelled) {
    BufferAllocator allocator = LanceRuntime.allocator();
    return Failures.attempt(
        "write to",
        spec.location(),
        () -> {
          if (labelled != null) {
            try (ArrowReader batches = new WaitingBatches(allocator)) {
              return labelled.write(batches);
            }
          }
          try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(allocator)) {
            Data.exportArrayStream(allocator, new WaitingBatches(allocator), stream);
            return Fragment.write()
                .datasetUri(spec.location().uriForWriting())
                .data(stream)
                .writeParams(spec.params())
                .execute();
          }
        });
  }

  private final class WaitingBatches extends ArrowReader {
    WaitingBatches(BufferAllocator allocator) {
      super(allocator);
    }

    @Override
    public boolean loadNextBatch() throws IOException {
      prepareLoadNextBatch();
      try {
        while (!closed) {
          Optional<ArrowRecordBatch> batch = waiting.poll(POLL_MILLIS, TimeUnit.MILLISECONDS);
          if (batch != null) {
            batch.ifPresent(this::loadRecordBatch);
            return batch.isPresent();
          }
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
      throw new IOException("The write was abandoned");
    }

    @Override
    public long bytesRead() {
      return 0;
    }

    @Override
    protected void closeReadSource() {}

    @Override
    protected Schema readSchema() {
      return schema;
    }
  }
}
