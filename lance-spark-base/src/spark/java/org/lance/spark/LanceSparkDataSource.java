package org.lance.spark;

import java.util.Arrays;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.execution.streaming.Sink;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.streaming.OutputMode;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import org.lance.spark.catalog.LanceTable;
import org.lance.spark.catalog.PathSink;
import org.lance.spark.catalog.PathWrites;
import org.lance.spark.catalyst.LanceTableHandle;
import org.lance.spark.catalyst.Scala;
import org.lance.spark.config.Credentials;
import org.lance.spark.config.Installation;
import org.lance.spark.config.ReadOptions;
import org.lance.spark.config.TablePaths;
import org.lance.spark.core.store.maintenance.AsOf;
import org.lance.spark.core.store.maintenance.History;
import org.lance.spark.core.store.table.Snapshot;
import org.lance.spark.core.store.table.StoreException;
import org.lance.spark.core.store.table.TableLocation;
import org.lance.spark.core.store.table.TableRef;
import org.lance.spark.read.LanceScanBuilder;
import org.lance.spark.shim.SinkProviderShim;

/** {@code format("lance")}: Lance tables by path, with no catalog. */
public final class LanceSparkDataSource
    implements TableProvider, CreatableRelationProvider, SinkProviderShim, DataSourceRegister {
  /**
   * The table that {@link #inferSchema} loaded, kept for {@link #getTable}. Spark creates a source
   * for each read, and calls the two in that order.
   */
  private @Nullable LanceTable loaded;

  @Override
  public String shortName() {
    return "lance";
  }

  /** Returns true, since a write supplies its own schema and its table need not exist yet. */
  @Override
  public boolean supportsExternalMetadata() {
    return true;
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    Installation.requireRightBundle();
    loaded = load(options);
    return loaded.schema();
  }

  @Override
  public Table getTable(
      StructType schema, Transform[] partitioning, Map<String, String> properties) {
    Installation.requireRightBundle();
    Credentials.hideInPlans();
    LanceTable table = loaded;
    loaded = null;
    return table != null
        ? table
        : new WithGivenSchema(schema, new CaseInsensitiveStringMap(properties));
  }

  @Override
  public BaseRelation createRelation(
      SQLContext context,
      SaveMode mode,
      scala.collection.immutable.Map<String, String> parameters,
      Dataset<Row> rows) {
    PathWrites.save(rows, mode, Scala.toJavaMap(parameters));
    return new BaseRelation() {
      @Override
      public SQLContext sqlContext() {
        return context;
      }

      @Override
      public StructType schema() {
        return rows.schema();
      }
    };
  }

  @Override
  public Sink sink(
      scala.collection.Map<String, String> options,
      scala.collection.Iterable<String> partitionColumns,
      OutputMode mode) {
    return new PathSink(Scala.toJavaMap(options), Scala.toJava(partitionColumns), mode);
  }

  private static LanceTable load(CaseInsensitiveStringMap options) {
    TableLocation location = PathWrites.locationOf(options);
    Optional<AsOf> asOf = new ReadOptions(options).asOf();
    try (Snapshot snapshot =
        asOf.isPresent() ? History.open(location, asOf.get()) : Snapshot.latest(location)) {
      return LanceTable.atPath(snapshot, asOf.isPresent()).withCharsAsStrings();
    } catch (StoreException.NotFound e) {
      throw TablePaths.formerLocation(Objects.requireNonNull(options.get("path")), location)
          .filter(former -> !Snapshot.exists(location))
          .map(former -> TablePaths.moved(location, former))
          .orElse(e);
    }
  }

  /**
   * A table whose schema Spark supplied: the target of a write, which never scans it, or the source
   * of a read that called {@code schema()}.
   */
  private static final class WithGivenSchema implements SupportsRead, LanceTableHandle {
    private final StructType schema;
    private final CaseInsensitiveStringMap options;

    /** Found at first use, since the session catalog asks for a table before it has a path. */
    private @Nullable TableLocation location;

    WithGivenSchema(StructType schema, CaseInsensitiveStringMap options) {
      this.schema = schema;
      this.options = options;
    }

    @Override
    public String name() {
      return location().toString();
    }

    @Override
    public TableLocation location() {
      if (location == null) {
        location = PathWrites.locationOf(options);
      }
      return location;
    }

    @Override
    public boolean isTimeTravel() {
      return new ReadOptions(options).asOf().isPresent();
    }

    @Override
    public Table at(TableRef version) {
      return load(options).at(version);
    }

    @Override
    public boolean hasZonemaps() {
      return false;
    }

    @Override
    public StructType schema() {
      return schema;
    }

    @Override
    public Set<TableCapability> capabilities() {
      return EnumSet.of(TableCapability.BATCH_READ, TableCapability.MICRO_BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap readOptions) {
      LanceTable table = load(options);
      StructField[] columns = table.schema().fields();
      for (StructField given : schema.fields()) {
        if (Arrays.stream(columns)
            .noneMatch(
                stored ->
                    stored.name().equals(given.name())
                        && stored.dataType().sameType(given.dataType()))) {
          throw new IllegalArgumentException(
              "The table at "
                  + name()
                  + " has no column "
                  + given.toDDL()
                  + ". Leave schema() out: a Lance table has its own.");
        }
      }
      LanceScanBuilder scan = table.newScanBuilder(readOptions);
      scan.pruneColumns(schema);
      return scan;
    }
  }
}
