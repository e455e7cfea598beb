package org.lance.spark.testing;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.Dataset;
import org.lance.WriteParams;
import org.lance.compaction.CompactionOptions;
import org.lance.index.OptimizeOptions;
import org.lance.spark.core.store.LanceRuntime;

/** Changes a table through lance-core, as a program other than Spark would. */
public record OtherWriter(String path) {
  public <T> T call(Function<Dataset, T> action) {
    BufferAllocator allocator = LanceRuntime.allocator();
    try (Dataset dataset = Dataset.open().allocator(allocator).uri(path).build()) {
      return action.apply(dataset);
    }
  }

  public void run(Consumer<Dataset> action) {
    call(
        dataset -> {
          action.accept(dataset);
          return dataset;
        });
  }

  public long version() {
    return call(Dataset::version);
  }

  public int fragmentCount() {
    return call(dataset -> dataset.getFragments().size());
  }

  public void delete(String filter) {
    run(dataset -> dataset.delete(filter));
  }

  public void compact(boolean deferIndexRemap) {
    run(
        dataset ->
            dataset.compact(
                CompactionOptions.builder().withDeferIndexRemap(deferIndexRemap).build()));
  }

  /** Indexes the uncovered fragments as a segment of their own. */
  public void addIndexSegment() {
    run(dataset -> dataset.optimizeIndices(OptimizeOptions.builder().numIndicesToMerge(0).build()));
  }

  /** Writes one batch, which {@code fill} must size as well. */
  public void write(WriteParams.WriteMode mode, Schema schema, Consumer<VectorSchemaRoot> fill) {
    BufferAllocator allocator = LanceRuntime.allocator();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (VectorSchemaRoot batch = VectorSchemaRoot.create(schema, allocator);
        ArrowStreamWriter writer = new ArrowStreamWriter(batch, null, bytes)) {
      batch.allocateNew();
      fill.accept(batch);
      writer.writeBatch();
      writer.end();
      try (ArrowReader reader =
          new ArrowStreamReader(new ByteArrayInputStream(bytes.toByteArray()), allocator)) {
        Dataset.write().allocator(allocator).reader(reader).uri(path).mode(mode).execute().close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
