package org.lance.spark.core.store.write;

import java.io.Serializable;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.WriteParams;
import org.lance.spark.core.store.schema.TableDefinition;
import org.lance.spark.core.store.table.Failures;
import org.lance.spark.core.store.table.TableLocation;

/**
 * How tasks write the fragments of one job.
 *
 * @param appends true if the fragments are added to the existing table, and false if they create or
 *     replace it
 * @param schemaJson the schema as JSON, since Arrow's own class is not serializable
 */
public record WriteSpec(
    TableLocation location,
    boolean appends,
    String schemaJson,
    String fileFormat,
    FileLimits limits)
    implements Serializable {

  /** The limits at which Lance starts a new file, and with it a new fragment. */
  public record FileLimits(int rowsPerFile, int rowsPerGroup, long bytesPerFile)
      implements Serializable {
    public static final FileLimits DEFAULT = new FileLimits(1 << 20, 1024, 90L << 30);
    public static final FileLimits NONE = new FileLimits(Integer.MAX_VALUE, 1024, Long.MAX_VALUE);
  }

  public static WriteSpec of(
      TableLocation location, TableDefinition table, boolean appends, FileLimits limits) {
    requireWritable(location, table);
    return new WriteSpec(location, appends, table.schema().toJson(), table.fileFormat(), limits);
  }

  public static void requireWritable(TableLocation location, TableDefinition table) {
    if (table.fileFormat().equals(TableDefinition.LEGACY_FORMAT)) {
      throw new IllegalArgumentException(
          "The Lance table at "
              + location
              + " has file format 0.1, which cannot store most NULLs. Copy it to a new table, and"
              + " write to that.");
    }
  }

  public Schema schema() {
    return Failures.attempt("write to", location, () -> Schema.fromJSON(schemaJson));
  }

  /**
   * Whether the file format can store a null struct. Format 2.0 silently turns one into a struct of
   * nulls.
   */
  public boolean storesNullStructs() {
    return !fileFormat.equals("2.0");
  }

  /**
   * Returns Lance's write parameters, whose mode decides how field ids are assigned. APPEND uses
   * the table's ids, which is wrong for an overwrite, whose commit renumbers the fields. Other
   * modes number the fields by position, which is wrong for an append once a column has been
   * dropped.
   */
  WriteParams params() {
    return new WriteParams.Builder()
        .withMode(appends ? WriteParams.WriteMode.APPEND : WriteParams.WriteMode.OVERWRITE)
        .withDataStorageVersion(fileFormat)
        .withStorageOptions(location.options())
        .withMaxRowsPerFile(limits.rowsPerFile())
        .withMaxRowsPerGroup(limits.rowsPerGroup())
        .withMaxBytesPerFile(limits.bytesPerFile())
        .build();
  }
}
