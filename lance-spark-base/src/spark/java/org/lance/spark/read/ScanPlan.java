package org.lance.spark.read;

import org.apache.spark.sql.types.StructType;
import org.lance.spark.core.partition.Partitioning;
import org.lance.spark.core.store.PlannedScan;
import org.lance.spark.core.store.ScanSpec;

/** A scan, planned against one snapshot. */
record ScanPlan(
    PlannedScan rows, StructType schema, ScanSpec spec, Partitioning partitioning, long rowWidth) {}
