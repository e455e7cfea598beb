package org.lance.spark.read;

import java.util.List;
import org.lance.spark.core.store.scan.PlannedScan;

/**
 * A scan, planned against one snapshot.
 *
 * @param mayKeepFewRows whether it is worth counting the rows that pass, for a join's sake
 * @param prunableColumns the columns on which a join's keys can rule out rows at run time
 */
record ScanPlan(
    PlannedScan rows,
    ReaderFactory reader,
    SplitLayout layout,
    long rowWidth,
    boolean mayKeepFewRows,
    List<String> prunableColumns,
    boolean indexesAllowed) {
  /** The scan as EXPLAIN shows it. */
  String describe() {
    long passing =
        layout.splits().stream()
            .filter(Split.Passing.class::isInstance)
            .flatMap(split -> split.slices().stream())
            .mapToLong(some -> some.rows().rowCount())
            .sum();
    return "LanceScan version: "
        + rows.snapshot().version()
        + ", filter: "
        + rows.filter().describe()
        + reader.matches().describe()
        + reader.pushdown().describe()
        + (passing == 0 ? "" : " (" + passing + " rows by their zones)")
        + ", planned: "
        + rows.slices().describe()
        + ", "
        + layout.describe();
  }
}
