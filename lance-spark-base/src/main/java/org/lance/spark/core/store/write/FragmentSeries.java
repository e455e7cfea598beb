package org.lance.spark.core.store.write;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.FragmentMetadata;
import org.lance.spark.core.partition.PartitionKey;
import org.lance.spark.core.store.commit.WrittenFragments;

/**
 * Writes the batches of one partition key, and starts a new fragment wherever {@link LongRunGuard}
 * asks for one.
 */
public final class FragmentSeries implements AutoCloseable {
  private final WriteSpec spec;
  private final Schema schema;
  private final @Nullable LabelledFiles labelled;
  private final List<FragmentMetadata> finished = new ArrayList<>();
  private LongRunGuard guard;
  private @Nullable FragmentWriter open;

  public FragmentSeries(WriteSpec spec, Schema schema, @Nullable LabelledFiles labelled) {
    this.labelled = labelled;
    this.spec = spec;
    this.schema = schema;
    this.guard = new LongRunGuard(schema, spec.fileFormat());
  }

  /** Writes a batch, and takes ownership of its buffers; see {@link FragmentWriter#write}. */
  public void write(VectorSchemaRoot batch) {
    Optional<String> overflowing = guard.overflowingColumn(batch);
    if (overflowing.isEmpty()) {
      if (open == null) {
        open = new FragmentWriter(spec, schema, labelled);
      }
      open.write(batch);
      return;
    }
    guard = new LongRunGuard(schema, spec.fileFormat());
    if (open != null) {
      finishOpenFragment();
      write(batch);
    } else if (batch.getRowCount() > 1) {
      writeInHalves(batch);
    } else {
      throw new IllegalArgumentException(
          "One value of the column "
              + overflowing.get()
              + " holds tens of thousands of NULL or empty arrays in a run, beside many elements."
              + " File format "
              + spec.fileFormat()
              + " cannot store that, so nothing was changed. Spread it over several rows, or use a"
              + " table with file_format_version 2.0.");
    }
  }

  public WrittenFragments finish(PartitionKey keyOfTheRows) {
    finishOpenFragment();
    return new WrittenFragments(finished, Set.of(keyOfTheRows));
  }

  @Override
  public void close() {
    if (open != null) {
      open.close();
      open = null;
    }
  }

  private void writeInHalves(VectorSchemaRoot batch) {
    int half = batch.getRowCount() / 2;
    try (VectorSchemaRoot first = batch.slice(0, half);
        VectorSchemaRoot second = batch.slice(half)) {
      write(first);
      write(second);
    }
  }

  private void finishOpenFragment() {
    if (open != null) {
      finished.addAll(open.finish());
    }
    close();
  }
}
