package org.lance.spark.core.store.scan;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.ScanOptions;
import org.lance.ipc.ScanStats;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.TableLocation;

/** One scan, run by Lance's native scanner. A batch is valid until the next {@link #next}. */
public final class NativeScan implements SliceReader.Batches {
  private final Snapshot snapshot;
  private final TableLocation table;
  private final LanceScanner scanner;
  private final ArrowReader reader;
  private @Nullable DecodedBatch decoded;

  public NativeScan(Snapshot snapshot, ScanOptions options) {
    this.snapshot = snapshot;
    this.table = snapshot.location();
    this.scanner = snapshot.call("scan", dataset -> dataset.newScan(options));
    try {
      this.reader = Failures.attempt("scan", table, scanner::scanBatches);
    } catch (RuntimeException e) {
      closeScanner();
      throw e;
    }
  }

  @Override
  public boolean next() {
    closeBatch();
    if (!Failures.attempt("read", table, reader::loadNextBatch)) {
      return false;
    }
    decoded = Failures.attempt("read", table, () -> new DecodedBatch(reader));
    return true;
  }

  @Override
  public VectorSchemaRoot batch() {
    return requireNonNull(decoded).batch();
  }

  @Override
  public void close() {
    try {
      closeBatch();
      scanner.getStats().map(ScanStats::getBytesRead).ifPresent(snapshot::addBytesRead);
      reader.close();
    } catch (IOException e) {
      throw Failures.classify("close a scan of", table, e);
    } finally {
      closeScanner();
    }
  }

  private void closeBatch() {
    if (decoded != null) {
      decoded.close();
      decoded = null;
    }
  }

  private void closeScanner() {
    Failures.attempt(
        "close a scan of",
        table,
        () -> {
          scanner.close();
          return scanner;
        });
  }
}
